const table = document.querySelector("#students table");
const body = table.tBodies[0];
const rows = [...body.rows];
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const texts = rows.map((row) => fold([...row.cells].map((cell) => cell.textContent).join(" ")));
const collator = new Intl.Collator(undefined, { numeric: true });

const search = document.querySelector("#search");
search.addEventListener("input", () => {
  const words = fold(search.value).split(/\s+/);
  let shown = 0;
  rows.forEach((row, index) => {
    row.hidden = !words.every((word) => texts[index].includes(word));
    shown += !row.hidden;
  });
  document.querySelector("#shown").textContent = shown.toLocaleString("en");
});

const headings = [...table.tHead.rows[0].cells];
headings.forEach((heading, column) => heading.addEventListener("click", () => {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  headings.forEach((other) => other.removeAttribute("aria-sort"));
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const isScore = heading.classList.contains("number");
  const keyed = rows.map((row) => {
    const text = row.cells[column].textContent;
    // No grade sorts below a zero.
    return [isScore ? (isNaN(parseFloat(text)) ? -1 : parseFloat(text)) : text, row];
  });
  keyed.sort(([a], [b]) => sign * (isScore ? a - b : collator.compare(a, b)));
  body.replaceChildren();
  body.append(...keyed.map(([, row]) => row));
}));
