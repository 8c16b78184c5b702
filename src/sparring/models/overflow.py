"""Reads the many wordings in which servers say that a request does not fit the model's context."""

import re

_CONTEXT = r"context[ _-]?(size|length|window|limit)"
_NEAR = '[^."]'  # within one sentence of one JSON field
_OVERFLOW = re.compile(
    "|".join(
        (
            rf"(exceed|(longer|greater|larger|more) than|too (large|long|big)|overflow|\bfit){_NEAR}{{0,70}}{_CONTEXT}",
            rf"{_CONTEXT}{_NEAR}{{0,50}}(exceed|overflow|reached|too small|not enough)|context[ _]overflow",
            r"(max(imum)?|only) (context|prompt|input|sequence|model) (length|limit|size)|context length of only",
            rf"(exceed|(longer|greater|larger) than){_NEAR}{{0,40}}(max_model_len|max_seq_len|n_ctx)",
            r"(prompt|input|context|conversation|messages?)[ _](is |are |was )?too[ _]long|too many (input )?tokens",
            rf"(prompt|input|messages){_NEAR}{{0,30}}(tokens?|length){_NEAR}{{0,40}}(exceed|longer than|too long)",
            r"(prompt|input)( \(\d+ tokens\))? (exceeds|is longer than) (the )?max|range of input length",
            r"`inputs` (tokens \+ `max_new_tokens` must be|must have less than)",  # TGI and Together
            r"reduce the length of the (messages|input|prompt)|current length is \d+ while limit",  # Groq, Cerebras
            r"exceeded model token limit|more than max tokens allowed|tokens_limit_reached|request_too_large",
            r"expected maxlength:|'(messages|input)[^']{0,30}': string too long",  # Bedrock, OpenAI
        )
    )
)
_RATE = re.compile(r"rate[ _]limit|per[ _](minute|hour|day)")
_WINDOW = re.compile(
    r"(?:(?:context|model) (?:length|size|window|limit)(?: is| of only| of|:)? \(?|max_model_len\D{1,25}|n_ctx\W{1,4}"
    r"|\+ `max_new_tokens` must be <= |\d \+ \d{1,9} > |token limit: |\): limit |for model with )(\d{1,9})\b(?! \+)"
)
_PROMPT = re.compile(
    r"(?<!at least )(?<!bound for )\b(\d{1,9}) "
    r"(?:`?inputs?`? tokens|input \+|in the messages|in your prompt|of text input|tokens from the input|\+ \d+ >)"
    r"|(?:n_prompt_tokens\W{1,4}|(?:the input|input length) \(|prompt contains (?=\d+ tokens))(\d{1,9})\b"
)
_REQUESTED = re.compile(r"(?:, requested|\(requested:) (\d{1,9})\b")


def is_overflow(error: str, status: int) -> bool:
    """`error` is in lower case."""
    if status == 500 and "context size has been exceeded" in error:
        return False  # llama.cpp's slots have filled the cache that they share, so a later try may fit
    return status in (400, 413, 422, 424, 500) and bool(_OVERFLOW.search(error)) and not _RATE.search(error)


def stated_sizes(error: str, cap: int) -> tuple[int | None, int | None]:
    """The tokens of the context and of the prompt, where a lower-case error states them. `cap` is the one sent."""
    window, prompt, total = _WINDOW.search(error), _PROMPT.search(error), _REQUESTED.search(error)
    beside_cap = int(total[1]) - cap if total and int(total[1]) > cap else None
    return int(window[1]) if window else None, int(prompt[1] or prompt[2]) if prompt else beside_cap
