// ITEMS, which stands before this, has a [path, link, summary] for each item.
const box = document.getElementById("search");
const results = document.getElementById("results");

/** Lower is better: the exact name, a name that starts so, any path that has all the words. */
function rank(path, words) {
  const lower = path.toLowerCase();
  if (!words.every((word) => lower.includes(word))) return Infinity;
  const name = lower.split("::").at(-1);
  const wanted = words.at(-1);
  return (name === wanted ? 0 : name.startsWith(wanted) ? 1000 : 2000) + path.length;
}

function search() {
  const words = box.value.toLowerCase().split(/[\s:.]+/).filter(Boolean);
  results.hidden = words.length === 0;
  document.querySelector("main").hidden = !results.hidden;
  if (results.hidden) return;
  const found = ITEMS.map((item) => [rank(item[0], words), item]).filter(([score]) => score < Infinity);
  results.replaceChildren(found.length === 0 ? "Nothing has that name." : "");
  for (const [, [path, href, summary]] of found.sort((a, b) => a[0] - b[0]).slice(0, 100)) {
    const title = document.createElement("dt");
    title.append(Object.assign(document.createElement("a"), { href, textContent: path }));
    results.append(title, Object.assign(document.createElement("dd"), { textContent: summary }));
  }
}

box.addEventListener("input", search);
results.addEventListener("click", (event) => {
  if (!event.target.href) return;
  box.value = "";
  search();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === box) return;
  event.preventDefault();
  box.focus();
});
box.value = new URLSearchParams(location.search).get("search") ?? "";
search();
