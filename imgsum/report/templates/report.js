"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// Searching: lower-case words without accents or apostrophes, each after a space.
const words = (text) => " " + text.normalize("NFKD").toLowerCase()
  .replace(/[\p{M}'’‘ʼ`]/gu, "").replace(/[^\p{L}\p{N}]+/gu, " ").trim();

const termsOf = (query) => query.split(/\s+/)
  .map((term) => words(term.replace(/^(https?:\/\/)?(www\.)?/i, ""))).filter((term) => term !== " ");

// Only what came from the data is searched, never the page's own wording.
const dataOf = (item) =>
  all(".data", item).map((part) => words(`${part.textContent} ${part.getAttribute("href") ?? ""}`)).join("");

/** A list that shows its first few matching items, with a button for the rest. */
function shortList(root, few) {
  const list = root.querySelector(".items");
  const [status, toggle] = [".status span", ".status button"].map((selector) => root.querySelector(selector));
  const items = [...list.children];
  const texts = new Map(items.map((item) => [item, words(root.dataset.reason ?? "") + dataOf(item)]));
  let terms = [], order = "";

  function update(expanded = toggle.ariaExpanded === "true") {
    const sorted = order ? [...items].sort((a, b) => a.dataset[order] - b.dataset[order]) : items;
    const found = sorted.filter((item) => terms.every((term) => texts.get(item).includes(term)));
    const shown = new Set(expanded ? found : found.slice(0, few));
    for (const item of items) {
      item.hidden = !shown.has(item);
      item.classList.toggle("found", found.includes(item));
    }
    if (sorted.some((item, place) => list.children[place] !== item)) list.append(...sorted);
    toggle.hidden = found.length <= few;
    toggle.ariaExpanded = expanded;
    toggle.textContent = expanded ? "Show fewer" : `Show all ${found.length}`;
    if (terms.length) status.textContent = `${found.length || "None"} of these ${items.length} match${found.length === 1 ? "es" : ""}.`;
    else status.textContent = shown.size < found.length ? `Showing ${shown.size} of these ${found.length}.` : "";
    return found;
  }

  toggle.addEventListener("click", () => {
    const expand = toggle.ariaExpanded !== "true";
    const found = update(expand);
    if (expand) (found[few].querySelector("button") ?? found[few]).focus();
    else toggle.scrollIntoView({ block: "nearest" });
  });
  return (query, key = "") => {
    [terms, order] = [termsOf(query), key];
    return update().length;
  };
}

const sections = all(".gallery").map((gallery) => {
  const [search, order] = ["input", "select"].map((selector) => gallery.querySelector(selector));
  const show = shortList(gallery, innerWidth < 600 ? 4 : 12);
  return () => show(search.value, order?.value);
});

const rejectSearch = document.querySelector("#rejects input");
if (rejectSearch) {
  const reasons = all("#rejects details").map((reason) =>
    [reason, reason.querySelector(".items") && shortList(reason, 6)]);
  let last = "", wereOpen = [];
  sections.push(() => {
    const query = termsOf(rejectSearch.value).length ? rejectSearch.value : "";
    if (!last) wereOpen = all("#rejects details[open]");
    let matches = 0;
    for (const [reason, show] of reasons) {
      const found = show?.(query) ?? 0;
      matches += found;
      reason.hidden = Boolean(query) && !found;
      if (query !== last) reason.open = query ? found > 0 : wereOpen.includes(reason);
    }
    for (const kind of all("#rejects .kind")) kind.hidden = !kind.querySelector("details:not([hidden])");
    document.querySelector("#rejects [role=status]").textContent = query &&
      `${matches || "None"} of the ${all("#rejects .items > *").length} examples here match${matches === 1 ? "es" : ""}.`;
    last = query;
  });
}

// The browser would restore the controls on Back without a word, so they are kept in the history.
const controls = all(".tools input, .tools select");
function refresh() {
  for (const update of sections) update();
  history.replaceState(controls.map((control) => control.value), "");
}
controls.forEach((control, place) => {
  control.value = history.state?.[place] ?? "";
  control.addEventListener("input", refresh);
});
for (const part of all(".tools, .open, .copy")) part.hidden = false;
refresh();

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  if (target.closest("#rejects [hidden]")) rejectSearch.value = "";
  refresh();
  if (target.matches("details")) {
    target.open = true;
    target.scrollIntoView();
    target.querySelector("summary").focus();
  }
}
addEventListener("hashchange", () => {
  viewer.close();
  reveal(location.hash);
});
reveal(location.hash);

// The viewer shows one card's photos large, and steps through the cards that match the search.
const viewer = document.querySelector("#viewer");
let viewed = null;

function view(card) {
  const wasClosed = !viewer.open;
  viewed = card;
  const cards = all(":scope > .found", card.parentElement);
  const copy = card.cloneNode(true);
  copy.hidden = false;
  copy.querySelector(".open").remove();
  viewer.querySelector(".viewed").replaceChildren(copy);
  viewer.querySelector(".place").textContent = `${cards.indexOf(card) + 1} of ${cards.length}`;
  viewer.ariaLabel = card.querySelector(".text").textContent;
  if (wasClosed) viewer.showModal();
  if (document.activeElement === document.body || wasClosed) viewer.querySelector(".close").focus();
  viewer.scrollTop = 0;
}

function step(by) {
  const cards = all(":scope > .found", viewed.parentElement);
  view(cards.at((cards.indexOf(viewed) + by) % cards.length));
}

viewer.querySelector(".previous").addEventListener("click", () => step(-1));
viewer.querySelector(".next").addEventListener("click", () => step(1));
viewer.addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by && !event.altKey && !event.metaKey) step(by);
});
viewer.addEventListener("click", (event) => {
  if (event.target === viewer || event.target.matches(".close")) viewer.close();
});
viewer.addEventListener("close", () => viewed.querySelector(".open").focus());

document.querySelector("main").addEventListener("click", ({ target }) => {
  const [link, card] = [target.closest("a"), target.closest(".card")];
  if (link?.hash && link.href === location.href) reveal(link.hash);
  else if (target.matches(".copy")) copy(target);
  else if (card && !link && (target.closest(".open, .photos") || getSelection().isCollapsed)) view(card);
});

async function copy(button) {
  const code = button.previousElementSibling;
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";  // the browser refused, so the user copies it
  }
  setTimeout(() => { button.textContent = "Copy"; }, 2000);
}
