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

// The open viewer has an entry of its own in the history, so that Back closes it. Closing it in
// another way leaves that entry, which takes a moment.
let isLeavingEntry = false;

function addEntry() {
  if (!isLeavingEntry && !history.state?.viewing) history.pushState({ ...history.state, viewing: true }, "");
}

viewer.addEventListener("close", () => {
  if (viewer.open) return;
  viewed.querySelector(".open").focus();
  if (history.state?.viewing && !isLeavingEntry) {
    isLeavingEntry = true;
    history.back();
  }
});

addEventListener("popstate", () => {
  if (isLeavingEntry) {
    isLeavingEntry = false;
    if (viewer.open) addEntry();
  } else if (history.state?.viewing && viewed) view(viewed);
  else viewer.close();
});

document.querySelector("main").addEventListener("click", ({ target }) => {
  const card = target.closest(".card");
  if (card && !target.closest("a") && (target.closest(".open, .photos") || getSelection().isCollapsed)) {
    view(card);
    addEntry();
  }
});
