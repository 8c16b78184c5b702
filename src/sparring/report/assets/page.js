// The report: its cases are in the page itself, and open in a dialog.

const dialog = byId("evidence");
let evidence;
const held = () => (evidence ??= JSON.parse(byId("held").textContent));
const canonical = (query) => JSON.stringify(filtersOf(new URLSearchParams(query)).sort());

const browser = new Browser({
  command: dialog.dataset.command,
  list: () => held().cases,

  search(text) {
    const pattern = patternOf(text);
    const hits = held().texts.map((each) => holds(each, pattern));
    const inMessage = ([, content, reasoning, , parts]) => hits[content] || hits[reasoning] || parts.some(([, at]) => hits[at]);
    const inPane = (pane) => holds([pane.title, pane.verdict], pattern) || (pane.messages?.some(inMessage) ?? hits[pane.text]);
    const inHeading = (each) => holds([each.title, each.facets.outcome], pattern);
    return new Set(held().cases.filter((each) => inHeading(each) || each.panes.some(inPane)).map((each) => each.key));
  },

  open(key) {
    const found = held().cases.find((each) => each.key === key);
    if (!found) throw new Error(`This page does not hold that case. Look for it in: ${this.command}`);
    return { found, texts: held().texts };
  },

  describe(count, state) {
    if (held().cases.length === Number(dialog.dataset.total)) return countOf(count, "case");
    const wanted = state.has("_search") ? null : canonical(state);
    const total = Object.entries(held().totals).find(([query]) => canonical(query) === wanted)?.[1];
    if (total === count) return countOf(count, "case");
    const part = total ? `A sample: ${count} of ${countOf(total, "case")}` : `${countOf(count, "case")} in this page's sample`;
    return `${part}. All are in: ${this.command}`;
  },
});

// Says which number the reader came from.
function originOf(link) {
  const cell = link.closest("td");
  const column = cell.closest("table").tHead.rows[0].cells[cell.cellIndex].textContent;
  const row = cell.cellIndex ? [cell.parentElement.cells[0].textContent] : [];
  return [link.closest("section").querySelector("h2").textContent, ...row, `${column}: ${cell.textContent}`].join(" › ");
}

let followed = null;

function route() {
  if (!location.hash.startsWith(PREFIX)) {
    dialog.close();
    document.querySelector(":target > details")?.setAttribute("open", "");
    return;
  }
  const same = followed && canonical(followed.hash.slice(PREFIX.length)) === canonical(address());
  byId("origin").textContent = same ? originOf(followed) : "";
  if (!dialog.open) {
    dialog.showModal();
    byId("close").focus();
  }
  browser.show();
}

document.addEventListener("click", ({ target }) => {
  followed = target.closest("td a") ?? followed;
  if (target === dialog || target === byId("close")) dialog.close();
});
dialog.addEventListener("close", () => {
  if (!dialog.open && location.hash.startsWith(PREFIX)) history.pushState(null, "", location.pathname + location.search);
});
addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("section > details")) folded.open = true;
});
addEventListener("hashchange", route);
route();
