"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

for (const part of all(".scripted, .open, .copy")) part.hidden = false;

// Searching: lower-case words without accents or apostrophes, each after a space.
const words = (text) => " " + text.normalize("NFKD").toLowerCase()
  .replace(/[\p{M}'’‘ʼ`]/gu, "").replace(/[^\p{L}\p{N}]+/gu, " ").trim();
const squeezed = (text) => words(text).replaceAll(" ", "");

const termsOf = (query) => query.split(/\s+/)
  .map((term) => words(term.replace(/^(https?:\/\/)?(www\.)?/i, ""))).filter((term) => term !== " ");

/** A test of whether an item has a term. Only what came from the data is searched, never the page's
 * own wording. A term must start a word, except in a shop's name, since a domain runs words together. */
function matcher(item, reason) {
  const text = words(reason) + all(".data, .shop", item)
    .map((part) => words(`${part.textContent} ${part.getAttribute("href") ?? ""}`)).join("");
  const shop = squeezed(item.querySelector(".shop")?.textContent ?? "");
  return (term) => text.includes(term) || (term.length > 3 && shop.includes(squeezed(term)));
}

function firstShown(root, list) {
  if (list.matches(".dropped")) return 6;
  if (list.matches(".ranking")) return 8;
  return innerWidth < 600 ? 4 : root.matches(".gallery") ? 12 : 8;
}

/** A list that shows its first few matching items, with a button for the rest. */
function shortList(root) {
  const list = root.querySelector(".items");
  if (!list) return () => [];
  const few = firstShown(root, list);
  const [status, toggle] = [".status span", ".status button"].map((selector) => root.querySelector(selector));
  const items = [...list.children];
  const matchers = new Map(items.map((item) => [item, matcher(item, root.dataset.reason ?? "")]));
  let terms = [];

  function update(expanded = toggle.ariaExpanded === "true") {
    const order = root.querySelector("select")?.value;
    const sorted = order ? [...items].sort((a, b) => a.dataset[order] - b.dataset[order]) : items;
    const found = sorted.filter((item) => terms.every(matchers.get(item)));
    const shown = new Set(expanded ? found : found.slice(0, few));
    for (const item of items) {
      item.hidden = !shown.has(item);
      item.classList.toggle("found", found.includes(item));
    }
    if (sorted.some((item, place) => list.children[place] !== item)) list.append(...sorted);
    toggle.hidden = found.length <= few;
    toggle.ariaExpanded = expanded;
    toggle.textContent = expanded ? "Show fewer" : `Show all ${found.length}`;
    if (terms.length) status.textContent = `${found.length} of these ${items.length} match${found.length === 1 ? "es" : ""}.`;
    else status.textContent = shown.size < found.length ? `Showing ${shown.size} of these ${found.length}.` : "";
    return found;
  }

  toggle.addEventListener("click", () => {
    const expand = toggle.ariaExpanded !== "true";
    const found = update(expand);
    if (expand) (found[few].querySelector("button") ?? found[few]).focus();
    else toggle.scrollIntoView({ block: "nearest" });
  });
  return (wanted) => {
    terms = wanted;
    return update();
  };
}

const searchBox = document.querySelector("#search input");
const lists = all(".list").map((root) => [root, shortList(root)]);
let lastQuery = "", wereOpen = [];

/** Shows only the lists that have a match, or everything if the box is empty. */
function search() {
  const terms = termsOf(searchBox.value), query = terms.join(""), matches = new Map();
  if (!lastQuery) wereOpen = all("#rejects details[open]");
  for (const [root, show] of lists) {
    const items = show(terms), found = items.length, { noun } = root.dataset;
    // A site or a text that is in several rankings counts once.
    const things = items.map((item) => item.matches("li") ? item.querySelector(".data").textContent : item);
    if (found) matches.set(noun, new Set([...matches.get(noun) ?? [], ...things]));
    root.hidden = Boolean(query) && !found;
    if (root.matches("details") && query !== lastQuery) root.open = query ? found > 0 : wereOpen.includes(root);
  }
  for (const part of all("#sites, #rejects, #rejects .kind")) {
    part.hidden = Boolean(query) && !part.querySelector(".list:not([hidden])");
  }
  document.body.classList.toggle("searching", Boolean(query));
  const found = [...matches].map(([noun, things]) => counted(things.size, noun)).join(", ") || "Nothing";
  document.querySelector("#search p").textContent = query && `${found} among this report's examples and lists.`;
  lastQuery = query;
}

// The browser would restore the controls on Back without a word, so they are kept in the history.
const controls = [searchBox, ...all(".gallery select")];
function refresh() {
  search();
  history.replaceState({ values: controls.map((control) => control.value) }, "");
}
controls.forEach((control, place) => {
  control.value = history.state?.values?.[place] ?? "";
  control.addEventListener("input", refresh);
});
searchBox.addEventListener("input", () => {
  const top = document.querySelector("main").offsetTop - searchBox.parentElement.offsetHeight;
  if (scrollY > top) scrollTo(0, top);
});
refresh();

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target && !target.offsetParent) searchBox.value = "";
  refresh();
  target?.scrollIntoView();
  if (target?.matches("details")) {
    target.open = true;
    target.querySelector("summary").focus();
  }
}
addEventListener("hashchange", () => reveal(location.hash));
addEventListener("click", ({ target }) => {
  const link = target.closest("a");
  if (link?.hash && link.href === location.href) reveal(link.hash);
});
if (!searchBox.value) reveal(location.hash);
