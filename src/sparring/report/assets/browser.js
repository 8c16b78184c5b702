// Lists, filters and opens cases. All of its state is in the address: #cases?FACET=VALUE&_search=TEXT&_case=KEY

const PREFIX = "#cases?";
const PAGE = 100;

const address = () => new URLSearchParams(location.hash.startsWith(PREFIX) ? location.hash.slice(PREFIX.length) : "");
const filtersOf = (state) => [...state].filter(([name]) => name !== "_case" && name !== "_search");

function hrefWith(changes) {
  const state = address();
  for (const [name, value] of changes) {
    if (value === null) state.delete(name);
    else state.set(name, value);
  }
  return PREFIX + state;
}

// The filter `not NAME=VALUE`, which has no value of its own, keeps the cases that lack that facet.
const exceptionOf = ([name, value]) => (value ? null : /^not ([^=]*)=(.*)$/s.exec(name));

function meets(facets, filter) {
  const exception = exceptionOf(filter);
  return exception ? facets[exception[1]] !== exception[2] : facets[filter[0]] === filter[1];
}

// A facet's values are counted without its own filter, so that its menu offers the alternatives.
function sift(cases, filters) {
  const matches = [];
  const counts = new Map(filters.filter((each) => !exceptionOf(each)).map(([name, value]) => [name, new Map([[value, 0]])]));
  for (const each of cases) {
    const unmet = filters.filter((filter) => !meets(each.facets, filter));
    if (unmet.length > 1) continue;
    if (!unmet.length) matches.push(each);
    for (const [name, value] of Object.entries(each.facets)) {
      if (unmet.length && name !== unmet[0][0]) continue;
      if (!counts.has(name)) counts.set(name, new Map());
      counts.get(name).set(value, (counts.get(name).get(value) ?? 0) + 1);
    }
  }
  return { matches: matches.sort((a, b) => b.failed - a.failed), counts };
}

function drawMenu(name, counts, chosen) {
  const values = [...counts.keys()].sort(new Intl.Collator("en", { numeric: true }).compare);
  const options = values.map((value) => make("option", {}, `${spaced(name)}: ${value} (${counts.get(value)})`));
  const attributes = { name, "aria-label": spaced(name), class: chosen === null ? "" : "set" };
  const menu = make("select", attributes, make("option", {}, `${spaced(name)}: any`), options);
  menu.selectedIndex = 1 + values.indexOf(chosen);
  menu.onchange = () => {
    location.hash = hrefWith([[name, values[menu.selectedIndex - 1] ?? null], ["_case", null]]);
  };
  return menu;
}

// `source` gives list(), search(text), open(key), describe(count, state) and the viewer's `command`.
class Browser {
  matches = [];
  shown = PAGE;
  listed = null;
  opened = null;

  constructor(source) {
    this.source = source;
    const search = byId("search");
    const submit = () => {
      location.hash = hrefWith([["_search", search.value.trim() || null], ["_case", null]]);
    };
    search.onchange = submit;
    search.oninput = () => search.value || submit();
    byId("more").onclick = () => {
      const first = this.shown;
      this.shown += 5 * PAGE;
      this.drawList();
      byId("list").children[first].firstChild.focus();
    };
  }

  // `changed` says that the source has news. The reader's place is kept.
  async show(changed = false) {
    const state = address();
    byId("browser").classList.toggle("reading", state.has("_case"));
    try {
      const chosen = state.get("_case");
      await Promise.all([this.showList(state, changed), chosen !== null && this.showCase(chosen, changed)]);
      if (String(state) !== String(address())) return;
      const kept = changed && this.matches.some((each) => each.key === this.opened?.key);
      if (chosen === null) await this.showCase(kept ? this.opened.key : this.matches[0]?.key, changed);
      this.drawPlace();
    } catch (error) {
      this.listed = this.opened = null;
      byId("browser").classList.add("reading");
      const way = make("a", { href: PREFIX }, "All cases");
      byId("case").replaceChildren(make("p", { class: "warnings" }, error.message, " ", way));
    }
  }

  async showList(state, changed) {
    const [filters, search] = [filtersOf(state), state.get("_search") ?? ""];
    const listing = JSON.stringify([filters, search]);
    if (listing === this.listed && !changed) return;
    if (listing !== this.listed) {
      this.shown = PAGE;
      byId("search").value = search;
      byId("count").textContent = search ? "Searching…" : "Reading…";
    }
    this.listed = listing;
    const [cases, found] = await Promise.all([this.source.list(), search && this.source.search(search)]);
    if (listing !== this.listed) return;
    const { matches, counts } = sift(found ? cases.filter((each) => found.has(each.key)) : cases, filters);
    this.matches = matches;
    byId("count").textContent = this.source.describe(matches.length, state);
    if (!(changed && byId("facets").contains(document.activeElement))) this.drawMenus(counts, state);
    this.drawList();
  }

  drawMenus(counts, state) {
    const focused = document.activeElement.name;
    const order = (name) => ["outcome", "model", "kind"].indexOf(name);
    const menus = [...counts]
      .filter(([name, values]) => state.has(name) || values.size > 1 || [...values.values()][0] < this.matches.length)
      .sort(([a], [b]) => order(b) - order(a) || a.localeCompare(b))
      .map(([name, values]) => drawMenu(name, values, state.get(name)));
    const narrowed = filtersOf(state).length > 0 || state.has("_search");
    const exceptions = filtersOf(state).filter(exceptionOf).map(([name]) =>
      make("a", { href: hrefWith([[name, null], ["_case", null]]), title: "Remove this filter" }, `${spaced(name)} ×`));
    byId("facets").replaceChildren(...menus, ...exceptions, narrowed ? make("a", { href: PREFIX }, "Clear") : "");
    menus.find((menu) => menu.name === focused)?.focus();
  }

  drawList() {
    const focused = byId("list").contains(document.activeElement) && document.activeElement.dataset.key;
    const items = this.matches.slice(0, this.shown).map(({ key, title, facets, failed }) => {
      const outcome = make("span", { class: failed ? "outcome failed" : "outcome" }, facets.outcome);
      const name = title.endsWith(`: ${facets.outcome}`) ? title.slice(0, -facets.outcome.length - 2) : title;
      return make("li", {}, make("a", { href: hrefWith([["_case", key]]), "data-key": key }, name, outcome));
    });
    byId("list").replaceChildren(...items);
    byId("more").hidden = this.matches.length <= this.shown;
    items.find((item) => item.firstChild.dataset.key === focused)?.firstChild.focus({ preventScroll: true });
  }

  async showCase(key, changed) {
    const search = address().get("_search");
    const same = this.opened?.key === key && this.opened?.search === search;
    if (same && !changed) return;
    const opened = (this.opened = { key, search, body: same ? this.opened.body : null });
    if (key === undefined) return byId("case").replaceChildren();
    // A conversation under way loses its key once it is scored, and then stays on the screen as it was.
    if (same && !(await this.source.list()).some((each) => each.key === key)) return;
    const { found, texts } = await this.source.open(key);
    const body = JSON.stringify(found);
    if (opened !== this.opened || body === opened.body) return;
    opened.body = body;
    const context = { texts, pattern: patternOf(search), command: this.source.command };
    byId("case").replaceChildren(make("div", { class: "steps" }), ...drawCase(found, context));
    if (same) return;
    byId("case").scrollTop = byId("browser").scrollTop = 0;
    byId("case").querySelector("mark")?.scrollIntoView({ block: "center" });
  }

  // Marks the open case in the list, and links it to its neighbours.
  drawPlace() {
    const key = this.opened?.key;
    for (const link of byId("list").querySelectorAll("a")) link.ariaCurrent = link.dataset.key === key ? "true" : null;
    const place = this.matches.findIndex((each) => each.key === key);
    const step = (label, to) => (place >= 0 && to ? make("a", { href: hrefWith([["_case", to.key]]) }, label) : "");
    byId("case").querySelector(".steps")?.replaceChildren(
      make("a", { href: hrefWith([["_case", null]]), class: "back" }, "‹ List"),
      place < 0 ? "" : make("span", { class: "note" }, `${place + 1} of ${this.matches.length.toLocaleString("en")}`),
      step("Previous", this.matches[place - 1]),
      step("Next", this.matches[place + 1]),
    );
    if (address().has("_case") && !document.activeElement.matches("#browser *:not(#case)")) {
      byId("case").focus({ preventScroll: true });
    }
  }
}
