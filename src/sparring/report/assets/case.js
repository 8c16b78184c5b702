// Draws one case. A text is a string, or [start, characters left out, end]. An image is {url, shrunk}.

const SHOWN = { message: 2400, text: 12000, code: 40000, diff: 40000 };
const MOST_MARKS = 500;
const AROUND = 300;
const ABREAST = 3;
const RASTER = /^data:image\/(png|jpeg|gif|webp);base64,/;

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

// A long text shows its two ends, and what a search found between them, until the reader asks for the rest.
function drawText(text, form, context, whole = false) {
  const { pattern, command } = context;
  const draw = (part) => (form === "diff" ? diffLines : marked)(part, pattern);
  const [start, omitted, end] = typeof text === "string" ? [text, 0, text] : text;
  const length = omitted ? start.length + end.length : start.length;
  const block = make("div", { class: `text ${form}-form` });
  if (whole || length <= 1.25 * SHOWN[form]) {
    const notice = `${countOf(omitted, "character")} cut from this page. All of it is in: ${command}`;
    block.append(make("span", {}, draw(start), omitted > 0 && [make("span", { class: "cut" }, notice), draw(end)]));
    return block;
  }
  const half = SHOWN[form] / 2;
  const button = make("button", { type: "button" }, `Show all ${countOf(length, "character")}`);
  const all = omitted ? `${start}…${end}` : start;
  const hit = pattern ? all.search(pattern) : -1;
  const hidden = hit > half - AROUND && hit < all.length - half;
  const excerpt = hidden && make("span", { class: "excerpt" }, draw(`…${all.slice(hit - AROUND, hit + AROUND)}…`));
  button.onclick = () => {
    const opened = drawText(text, form, context, true);
    block.replaceWith(opened);
    opened.tabIndex = -1;
    opened.focus({ preventScroll: true });
  };
  block.append(make("span", {}, draw(start.slice(0, half)), excerpt, button, draw(end.slice(-half))));
  return block;
}

function drawFolded(label, text, context) {
  const sought = context.pattern && holds(text, context.pattern);
  return make("details", sought ? { open: "" } : {}, make("summary", {}, label), drawText(text, "message", context));
}

// Instructions fold away. What they add to those of the first conversation in the row, such as a hint, does not.
function drawSystem(text, tools, context) {
  const { usual } = context;
  const adds = typeof text === "string" && typeof usual === "string" && text !== usual && text.startsWith(usual);
  const added = adds && drawText(text.slice(usual.length).trimStart(), "message", context);
  const folded = drawFolded("System prompt", adds ? usual : text, context);
  return make("div", { class: "message system" }, tools, folded, added);
}

function drawImage({ url, shrunk }, { command }) {
  const note = shrunk && make("span", { class: "cut" }, `A smaller copy. The image that was sent is in: ${command}`);
  return [RASTER.test(url) && make("img", { src: url, alt: "An image that the model was shown" }), note];
}

function drawMessage([role, content, reasoning, flaw, parts], turn, context) {
  const { texts } = context;
  const held = (wanted) => parts.filter(([kind]) => kind === wanted).map(([, place]) => texts[place]);
  const tools = held("tools").map((text) => drawFolded("Tools", text, context));
  if (role === "system") return drawSystem(texts[content], tools, context);
  const differs = turn === context.parting;
  const remarks = [spaced(flaw), differs && "first answer that differs"].filter(Boolean);
  const label = turn ? `Reply ${turn}` : role === "tool" ? `Result of ${held("result")}` : "Prompt";
  const drawCall = (text) =>
    make("div", { class: "call" }, make("div", { class: "role" }, "Tool call"), drawText(text, "message", context));
  return make(
    "div",
    { class: `message ${role}${differs ? " parting" : ""}` },
    tools,
    make("div", { class: "role" }, label, remarks.map((each) => make("strong", {}, each))),
    reasoning !== null && drawFolded("Reasoning", texts[reasoning], context),
    held("image").map((image) => drawImage(image, context)),
    drawText(texts[content], "message", context),
    held("call").map(drawCall),
  );
}

// The first turn at which the first two conversations of a row give different boxed answers, or null.
function partingOf(panes, texts) {
  const answer = (text) => [text].flat().at(-1).slice(-2000).match(/\\boxed\{[^}]*\}/g)?.at(-1);
  const [first, second] = panes.map((pane) =>
    pane.messages?.filter(([role]) => role === "assistant").map(([, content]) => answer(texts[content])));
  if (panes.length < 2 || Math.max(first.length, second.length) < 2) return null;
  const place = first.slice(0, second.length).findIndex((each, turn) => each !== second[turn]);
  return place < 0 ? null : place + 1;
}

function drawPane(pane, context) {
  let turn = 0;
  const body = pane.messages
    ? pane.messages.map((message) => drawMessage(message, message[0] === "assistant" && ++turn, context))
    : drawText(context.texts[pane.text], pane.form, context);
  const [title, verdict] = [pane.title, pane.verdict].map((text) => marked(text, context.pattern));
  return make("div", { class: "pane" }, make("h3", {}, make("span", {}, title), " ", make("small", {}, verdict)), body);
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
    make("div", {}, make("dt", {}, spaced(name)), make("dd", {}, marked(value, name === "outcome" && context.pattern))));
  const rows = rowsOf(found.panes).map((panes) => {
    const height = 1 + Math.max(...panes.map((pane) => pane.messages?.length ?? 1));
    const [usual, parting] = [context.texts[panes[0].messages?.[0][1]], partingOf(panes, context.texts)];
    const drawn = panes.map((pane, place) => drawPane(pane, { ...context, usual, parting: place < 2 ? parting : null }));
    // On a narrow screen the panes lie one under another, so each heading leads to the next pane of its row.
    for (const [place, pane] of panes.length > 1 ? drawn.entries() : []) {
      const next = (place + 1) % panes.length;
      pane.firstChild.append(drawJump(`${panes[next].title} ${next ? "↓" : "↑"}`, drawn[next], "start"));
    }
    return make("div", { class: "panes", style: `--rows: ${height}` }, drawn);
  });
  const all = (selector) => rows.flatMap((row) => [...row.querySelectorAll(selector)]);
  const [longest] = all(".pane:has(> .message:nth-child(6))").sort((a, b) => b.children.length - a.children.length);
  const jumps = [drawJump("Where they part ↓", all(".parting")[0]), drawJump("The last reply ↓", longest?.lastChild)];
  const related = found.related.map(([label, key]) => make("a", { class: "related", href: hrefWith([["_case", key]]) }, label));
  const title = make("h2", {}, marked(found.title, context.pattern));
  return [title, make("dl", { class: "traits" }, traits), make("p", {}, related, jumps), ...rows];
}

function drawJump(label, target, block = "center") {
  const button = make("button", { type: "button", class: "jump" }, label);
  button.onclick = () => target.scrollIntoView({ block });
  return target && button;
}
