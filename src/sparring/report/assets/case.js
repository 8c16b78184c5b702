// Draws one case. A text is a string, or [start, characters left out, end].

const SHOWN = { message: 2400, text: 12000, code: 40000, diff: 40000 };
const MOST_MARKS = 500;
const ABREAST = 3;

const holds = (text, pattern) => [text].flat().some((part) => typeof part === "string" && pattern.test(part));

function marked(text, pattern) {
  if (!pattern) return text;
  const parts = text.split(pattern);
  const rest = parts.splice(2 * MOST_MARKS).join("");
  return [parts.map((part, place) => (place % 2 ? make("mark", {}, part) : part)), rest];
}

function diffLines(text, pattern) {
  return text.split("\n").map((line) => {
    const tag = /^(\+\+\+|---) /.test(line) ? null : { "+": "ins", "-": "del" }[line[0]];
    return make(tag ?? "span", {}, marked(`${line}\n`, pattern));
  });
}

// A long text shows its two ends until the reader asks for the middle.
function drawText(text, form, context, whole = false) {
  const { pattern, command } = context;
  const draw = (part) => (form === "diff" ? diffLines : marked)(part, pattern);
  const [start, omitted, end] = typeof text === "string" ? [text, 0, text] : text;
  const length = omitted ? start.length + end.length : start.length;
  const block = make("div", { class: `text ${form}-form` });
  if (whole || length <= 1.25 * SHOWN[form] || (pattern && holds(text, pattern))) {
    const notice = `${countOf(omitted, "character")} cut from this page. All of it is in: ${command}`;
    block.append(make("span", {}, draw(start), omitted > 0 && [make("span", { class: "cut" }, notice), draw(end)]));
    return block;
  }
  const half = SHOWN[form] / 2;
  const button = make("button", { type: "button" }, `Show ${countOf(length - 2 * half, "more character")}`);
  button.onclick = () => {
    const opened = drawText(text, form, context, true);
    block.replaceWith(opened);
    opened.tabIndex = -1;
    opened.focus({ preventScroll: true });
  };
  block.append(make("span", {}, draw(start.slice(0, half)), button, draw(end.slice(-half))));
  return block;
}

function drawMessage([role, content, reasoning, flaw], turn, context) {
  const { texts, pattern } = context;
  const label = role === "assistant" ? `Reply ${turn}` : { system: "System", user: "Prompt" }[role] ?? role;
  const thoughts = reasoning !== null && make(
    "details",
    pattern && holds(texts[reasoning], pattern) ? { open: "" } : {},
    make("summary", {}, "Reasoning"),
    drawText(texts[reasoning], "message", context),
  );
  return make(
    "div",
    { class: `message ${role}` },
    make("div", { class: "role" }, label, flaw && make("strong", {}, spaced(flaw))),
    thoughts,
    drawText(texts[content], "message", context),
  );
}

function drawPane(pane, context) {
  let turn = 0;
  const body = pane.messages
    ? pane.messages.map((message) => drawMessage(message, message[0] === "assistant" && ++turn, context))
    : drawText(context.texts[pane.text], pane.form, context);
  return make("div", { class: "pane" }, make("h3", {}, pane.title, " ", make("small", {}, pane.verdict)), body);
}

// Neighbouring conversations share a row; four of them make two rows of two.
function rowsOf(panes) {
  const runs = [];
  for (const pane of panes) {
    if (pane.messages && runs.at(-1)?.[0].messages) runs.at(-1).push(pane);
    else runs.push([pane]);
  }
  return runs.flatMap((run) => {
    const width = Math.ceil(run.length / Math.ceil(run.length / ABREAST));
    return Array.from({ length: Math.ceil(run.length / width) }, (_, row) => run.slice(row * width, (row + 1) * width));
  });
}

function drawCase(found, context) {
  const traits = Object.entries(found.facets).map(([name, value]) =>
    make("div", {}, make("dt", {}, spaced(name)), make("dd", {}, value)));
  const rows = rowsOf(found.panes).map((panes) => {
    const height = 1 + Math.max(...panes.map((pane) => pane.messages?.length ?? 1));
    return make("div", { class: "panes", style: `--rows: ${height}` }, panes.map((pane) => drawPane(pane, context)));
  });
  return [make("h2", {}, found.title), make("dl", { class: "traits" }, traits), ...rows];
}
