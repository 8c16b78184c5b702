// Lists, filters and opens cases. All of its state is in the address: #cases?FACET=VALUE&_side=NAME&_search=TEXT&_case=KEY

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

const hasMenu = (filter) => !exceptionOf(filter) && filter[0] !== "_side";

function meets({ facets, sides = {} }, filter) {
  const [[name, value], exception] = [filter, exceptionOf(filter)];
  if (name === "_side") return Object.hasOwn(sides, value);
  return exception ? facets[exception[1]] !== exception[2] : facets[name] === value;
}

const withoutOutcome = ({ title, facets }) =>
  title.endsWith(`: ${facets.outcome}`) ? title.slice(0, -facets.outcome.length - 2) : title;

// A case with the outcome that it had for one of its sides, if it has that side.
function seenFrom(side, found) {
  if (!meets(found, ["_side", side])) return found;
  const [outcome, failed] = found.sides[side];
  return { ...found, title: withoutOutcome(found), facets: { ...found.facets, outcome }, failed };
}

// A facet's values are counted without its own filter, so that its menu offers the alternatives.
function sift(cases, filters) {
  const matches = [];
  const counts = new Map(filters.filter(hasMenu).map(([name, value]) => [name, new Map([[value, 0]])]));
  for (const each of cases) {
    const unmet = filters.filter((filter) => !meets(each, filter));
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
  visited = new URLSearchParams();

  constructor(source) {
    this.source = source;
    const search = byId("search");
    const submit = () => {
      location.hash = hrefWith([["_search", search.value.trim() || null], ["_case", null]]);
    };
    search.onchange = submit;
    search.oninput = () => search.value || submit();
    byId("back").onclick = (event) => {
      if (!byId("list").checkVisibility()) return;
      event.preventDefault();
      this.returnTo(this.opened.key);
    };
    byId("more").onclick = () => {
      const first = this.shown;
      this.shown += 5 * PAGE;
      this.drawList();
      byId("list").children[first].firstChild.focus();
    };
  }

  // `changed` says that the source has news. The reader's place is kept.
  async show(changed = false) {
    const [state, before] = [address(), this.visited];
    const [chosen, left] = [state.get("_case"), before.get("_case")];
    this.visited = state;
    if (state.get("_search") !== before.get("_search")) byId("search").value = state.get("_search") ?? "";
    byId("browser").classList.toggle("reading", chosen !== null);
    try {
      await Promise.all([this.showList(state, changed), chosen !== null && this.showCase(chosen, changed)]);
      if (String(this.visited) !== String(address())) return;
      if (chosen === null) await this.showCase((changed && this.opened?.key) || this.matches[0]?.key, changed);
      this.drawPlace();
      if (changed) return;
      this.enterCase(chosen !== null);
      before.delete("_case");
      if (left !== null && String(before) === String(state)) this.returnTo(left);
    } catch (error) {
      this.listed = this.opened = null;
      byId("browser").classList.add("reading");
      const way = make("a", { href: PREFIX }, "All cases");
      byId("steps").hidden = true;
      byId("contents").replaceChildren(make("p", { class: "warnings" }, error.message, " ", way));
    }
  }

  async showList(state, changed) {
    const [filters, search] = [filtersOf(state), state.get("_search") ?? ""];
    const listing = JSON.stringify([filters, search]);
    if (listing === this.listed && !changed) return;
    if (listing !== this.listed) {
      this.shown = PAGE;
      byId("count").textContent = search ? "Searching…" : "Reading…";
    }
    this.listed = listing;
    const [cases, found] = await Promise.all([this.source.list(), search && this.source.search(search)]);
    if (listing !== this.listed) return;
    const sought = found ? cases.filter((each) => found.has(each.key)) : cases;
    const { matches, counts } = sift(sought.map((each) => seenFrom(state.get("_side"), each)), filters);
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
    const others = filtersOf(state).filter((each) => !hasMenu(each)).map(([name, value]) => {
      const label = name === "_side" ? `outcomes for ${value}` : spaced(name);
      return make("a", { href: hrefWith([[name, null], ["_case", null]]), title: "Remove this filter" }, `${label} ×`);
    });
    byId("facets").replaceChildren(...menus, ...others, narrowed ? make("a", { href: PREFIX }, "Clear") : "");
    menus.find((menu) => menu.name === focused)?.focus();
  }

  drawList() {
    const focused = byId("list").contains(document.activeElement) && document.activeElement.dataset.key;
    const items = this.matches.slice(0, this.shown).map(({ key, title, facets, failed }) => {
      const outcome = make("span", { class: failed ? "outcome failed" : "outcome" }, facets.outcome);
      const name = withoutOutcome({ title, facets });
      return make("li", {}, make("a", { href: hrefWith([["_case", key]]), "data-key": key }, name, outcome));
    });
    byId("list").replaceChildren(...items);
    byId("more").hidden = this.matches.length <= this.shown;
    items.find((item) => item.firstChild.dataset.key === focused)?.firstChild.focus({ preventScroll: true });
  }

  async showCase(key, changed) {
    const [search, side] = [address().get("_search"), address().get("_side")];
    const same = this.opened?.key === key && this.opened?.search === search && this.opened?.side === side;
    if (same && !changed) return;
    const opened = (this.opened = { key, search, side, body: same ? this.opened.body : null });
    if (key === undefined) return byId("contents").replaceChildren();
    const { found, texts } = await this.source.open(key);
    const body = JSON.stringify(found);
    if (opened !== this.opened || body === opened.body) return;
    // A conversation that has been scored is answered by its score's case, which has another key.
    Object.assign(opened, { key: found.key, body });
    if (found.key !== key && address().get("_case") === key) {
      history.replaceState(null, "", hrefWith([["_case", found.key]]));
      this.visited = address();
    }
    const context = { texts, pattern: patternOf(search), command: this.source.command };
    byId("contents").replaceChildren(...drawCase(seenFrom(side, found), context));
  }

  // Marks the open case in the list, and links it to its neighbours.
  drawPlace() {
    const key = this.opened?.key;
    for (const link of byId("list").querySelectorAll("a")) link.ariaCurrent = link.dataset.key === key ? "true" : null;
    const place = this.matches.findIndex((each) => each.key === key);
    byId("steps").hidden = key === undefined;
    byId("back").href = hrefWith([["_case", null]]);
    byId("place").textContent = place < 0 ? "" : `${place + 1} of ${this.matches.length.toLocaleString("en")}`;
    for (const [id, to] of Object.entries({ previous: this.matches[place - 1], next: this.matches[place + 1] })) {
      if (place >= 0 && to) byId(id).href = hrefWith([["_case", to.key]]);
      else byId(id).removeAttribute("href");
    }
  }

  // Shows the open case from its top, or from what a search found. The focus stays on Previous and Next.
  enterCase(focus) {
    byId("case").scrollTop = byId("browser").scrollTop = 0;
    byId("case").querySelector("mark")?.scrollIntoView({ block: "center" });
    if (focus && !document.activeElement.matches("#previous[href], #next[href]")) {
      byId("case").focus({ preventScroll: true });
    }
  }

  // Goes back to a case's place in the list.
  returnTo(key) {
    const place = this.matches.findIndex((each) => each.key === key);
    if (place >= this.shown) {
      this.shown = place + PAGE;
      this.drawList();
    }
    const link = byId("list").children[Math.max(place, 0)]?.firstChild;
    link?.focus({ preventScroll: true });
    link?.scrollIntoView({ block: "center" });
  }
}
