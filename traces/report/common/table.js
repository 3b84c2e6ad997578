// A sortable table that makes only the rows that have been scrolled to.

/** A column is `{title, width, key(row), cell(row), numeric}`; `cell` defaults to `key`. */
class Table {
  constructor(id, columns, choose) {
    Object.assign(this, { frame: byId(id), columns, choose, rows: [], made: new Map() });
    this.heads = columns.map((column, index) => {
      const button = element("button", column.title);
      button.onclick = () =>
        this.sort(index, index === this.column ? !this.descending : Boolean(column.numeric));
      const head = element(column.numeric ? "th.number" : "th", button);
      head.style.width = column.width || "";
      return head;
    });
    this.body = element("tbody");
    fill(id, element("table", element("thead", element("tr", this.heads)), this.body));
    this.frame.onscroll = () => {
      const { scrollTop, scrollHeight, clientHeight } = this.frame;
      if (scrollTop + 2 * clientHeight > scrollHeight) this.grow();
    };
  }

  show(rows, column = this.column, descending = this.descending) {
    this.rows = rows.slice();
    this.sort(column, descending);
  }

  sort(column, descending) {
    Object.assign(this, { column, descending });
    const { key } = this.columns[column];
    const sign = descending ? -1 : 1;
    this.rows.sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b))));
    for (const head of this.heads) head.removeAttribute("aria-sort");
    this.heads[column].setAttribute("aria-sort", descending ? "descending" : "ascending");
    this.made.clear();
    this.body.replaceChildren();
    this.frame.scrollTop = 0;
    this.grow();
  }

  grow() {
    for (const row of this.rows.slice(this.made.size, this.made.size + 200)) {
      const line = element("tr", this.columns.map(({ key, cell = key, numeric }) =>
        element(numeric ? "td.number" : "td", cell(row))));
      line.tabIndex = 0;
      line.setAttribute("aria-selected", row === this.chosen);
      line.onclick = () => this.choose(row);
      line.onkeydown = (event) => { if (event.key === "Enter") this.choose(row); };
      this.made.set(row, line);
      this.body.append(line);
    }
  }

  mark(chosen) {
    this.chosen = chosen;
    for (const [row, line] of this.made) line.setAttribute("aria-selected", row === chosen);
    const line = this.made.get(chosen);
    if (!line) return;
    const offset = line.offsetTop - this.frame.scrollTop;
    if (offset < 0 || offset > this.frame.clientHeight - line.offsetHeight) {
      this.frame.scrollTop = line.offsetTop - this.frame.clientHeight / 2;
    }
  }
}
