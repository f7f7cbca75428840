// Searches and sorts each price list. On screen it shows only the first rows until asked.
for (const section of document.querySelectorAll(".prices")) {
  const FIRST_ROWS = 25;
  const body = section.querySelector(".price-list tbody");
  const headings = [...section.querySelectorAll(".price-list thead th")];
  const search = section.querySelector("input");
  const showAll = section.querySelector(".show-all");
  const rows = [...body.rows].map((row) => ({ row, text: row.textContent.toLowerCase() }));
  const byName = new Intl.Collator(undefined, { numeric: true }).compare;
  let most = FIRST_ROWS;

  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    let found = 0;
    for (const { row, text } of rows) {
      row.hidden = !words.every((word) => text.includes(word));
      row.classList.toggle("beyond", !row.hidden && ++found > most);
    }
    showAll.hidden = found <= most;
    showAll.textContent = `Show all ${found.toLocaleString("en")}`;
    section.querySelector("[aria-live]").textContent = `${found} of ${rows.length} assets`;
  };

  headings.forEach((heading, at) => heading.firstElementChild.addEventListener("click", () => {
    const numeric = heading.classList.contains("number");
    const before = heading.getAttribute("aria-sort");
    const rising = before ? before === "descending" : !numeric;
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
    const compare = (a, b) => numeric ? a.dataset.key - b.dataset.key : byName(a.textContent, b.textContent);
    rows.sort((a, b) => compare(a.row.cells[at], b.row.cells[at]) * (rising ? 1 : -1));
    body.append(...rows.map(({ row }) => row));
    filter();
  }));
  search.addEventListener("input", filter);
  showAll.addEventListener("click", () => { most = Infinity; filter(); });
  addEventListener("pageshow", filter);
}
