// Each score's slider moves over its stops. The page holds, for each stop, how many of the dataset's
// rows score less.
const EXAMPLES_A_SIDE = 3;

for (const score of all(".score")) {
  const part = (selector) => score.querySelector(selector);
  const [slider, comparison] = [part("input"), part("select")];
  const stops = score.dataset.stops.split(" "), below = score.dataset.below.split(" ").map(Number);
  const binOf = (tile) => parseFloat(tile.dataset.bin.replace("inf", "Infinity"));
  const tiles = all(".tile", part("template").content).sort((a, b) => binOf(a) - binOf(b));

  function showSide(side, title, count, isDropped, nearest) {
    side.classList.toggle("dropped", isDropped);
    side.querySelector("h4").textContent = `${title}: ${count ? count.toLocaleString("en") : "none"} ${isDropped ? "dropped" : "kept"}`;
    side.querySelector("ul").replaceChildren(...nearest.map((tile) => document.importNode(tile, true)));
  }

  function update() {
    const place = slider.valueAsNumber, stop = stops[place], keepsHigh = comparison.value === ">=";
    const low = below[place], high = score.dataset.scored - low, stay = keepsHigh ? high : low;
    const percent = 100 * stay / score.dataset.total;
    part(".threshold").textContent = slider.ariaValueText = stop;
    part(".stay").textContent = stay.toLocaleString("en");
    part(".share").textContent = percent > 0 && percent < 1 ? "<1%" : `${Math.floor(percent)}%`;
    part("pre").textContent = score.dataset.flag.replace("{}", `${comparison.value} ${stop}`);
    all("rect", score).forEach((bar, number) => bar.classList.toggle("dropped", number < place === keepsHigh));
    const under = tiles.filter((tile) => binOf(tile) < Number(stop)), over = tiles.slice(under.length);
    const [left, right] = part(".sides").children;
    showSide(left, `Under ${stop}`, low, keepsHigh, under.slice(-EXAMPLES_A_SIDE).reverse());
    showSide(right, `${stop} or more`, high, !keepsHigh, over.slice(0, EXAMPLES_A_SIDE));
  }

  score.addEventListener("input", update);
  addEventListener("pageshow", update);
  update();
}
