// The viewer: its cases come from the server, which it asks for news while the tab is in view.

const POLL_MILLISECONDS = 2000;
const GONE = "The viewer has stopped. Start it again with sparring view, and open the new address that it prints.";

async function ask(path, query = {}) {
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`).catch(() => null);
  if (!response) throw new Error(GONE);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

let listing = null;
let edition = null;

const browser = new Browser({
  command: "sparring view",
  list: async () => (await (listing ??= ask("cases"))).cases,
  search: async (text) => new Set(await ask("search", { text })),
  open: (key) => ask("case", { key }),
  describe: (count) => countOf(count, "case"),
});

function drawStatus(status) {
  const seconds = Math.max(0, Math.round(Date.now() / 1000 - status.last_call));
  const ago = seconds < 120 ? countOf(seconds, "second") : countOf(Math.round(seconds / 60), "minute");
  const pulse = status.ended || !status.last_call ? "" : ` The last call ended ${ago} ago.`;
  byId("state").textContent = status.state + pulse;
  byId("cost").textContent = status.cost;
  byId("report").hidden = !status.report;
  const row = (tag) => (cells) => make("tr", {}, cells.map((cell) => make(tag, {}, cell)));
  const warnings = status.warnings.map((warning) => make("li", {}, warning));
  byId("accounts").replaceChildren(
    make("table", {}, row("th")(["Model", "Calls", "Input tokens", "Output tokens", "Cost"]), status.models.map(row("td"))),
    warnings.length ? make("ul", { class: "warnings" }, warnings) : "",
  );
}

async function follow() {
  try {
    if (!document.hidden || edition === null) {
      const status = await ask("status");
      drawStatus(status);
      edition ??= (await listing).edition;
      if (status.edition !== edition) {
        listing = ask("cases");
        edition = (await listing).edition;
        await browser.show(true);
      }
    }
  } catch (error) {
    byId("state").textContent = error.message;
    edition = "";
  }
  setTimeout(follow, POLL_MILLISECONDS);
}

addEventListener("hashchange", () => browser.show());
browser.show();
follow();
