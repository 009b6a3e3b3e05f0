// A long result as raw text, a tree or a table, with search. See templates/observations/result.html.
// Everything is built with textContent, a page at a time.

{
  const PAGE = 100;
  const MOST_MARKED = 2000;
  // A browser without highlights still counts the matches, and scrolls to each.
  const Marks = window.Highlight ?? Set;
  const marks = { all: new Marks(), current: new Marks() };
  CSS.highlights?.set("match", marks.all).set("current-match", marks.current);

  // A number as it was written: JavaScript would round an id of 19 digits, and print 1.10 as 1.1.
  class Digits extends String {}

  const isBranch = (value) => value !== null && typeof value === "object" && !(value instanceof Digits);
  const entriesOf = (value) => (Array.isArray(value) ? [...value.entries()] : Object.entries(value));

  // JSON inside a string, as in an MCP envelope, is opened too.
  function parse(text) {
    try {
      return JSON.parse(text, (_, value, context) => {
        if (typeof value === "number") return new Digits(context?.source ?? value);
        return (typeof value === "string" && /^\s*[[{]/.test(value) && parse(value)) || value;
      });
    } catch (error) {
      if (error instanceof SyntaxError || error instanceof RangeError) return null;
      throw error;
    }
  }

  // JSON that was cut short, up to the last comma of the outermost list that is still open.
  function closed(cutText) {
    const text = cutText.slice(0, cutText.lastIndexOf("\n\n[Shortened"));
    const open = [];
    for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"?|[[\]{},]/gs)) {
      if (token === "[" || token === "{") open.push({ end: token === "[" ? "]" : "}" });
      else if (token === "]" || token === "}") open.pop();
      else if (token === "," && open.length) open.at(-1).comma = index;
    }
    const last = open.find((each) => each.comma && each.end === "]") ?? open.findLast((each) => each.comma);
    const ends = open.slice(0, open.indexOf(last) + 1).map((each) => each.end);
    return text.slice(0, last?.comma) + ends.reverse().join("");
  }

  function inline(value) {
    if (!isBranch(value)) return String(value);
    if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
    return `{${entriesOf(value).map(([key, each]) => `${key}: ${inline(each)}`).join(", ")}}`;
  }

  function holds([key, value], pattern) {
    if (typeof key === "string" && key.search(pattern) >= 0) return true;
    return isBranch(value) ? entriesOf(value).some((each) => holds(each, pattern)) : String(value).search(pattern) >= 0;
  }

  // Every list of objects or of lists that is not itself in a list, with its path.
  function* tablesIn(value, path = []) {
    if (!isBranch(value)) return;
    const isList = Array.isArray(value);
    if (isList && value.length && value.every(isBranch)) yield { path: path.join("."), rows: value };
    if (isList && value.length > 1) return;
    for (const [key, each] of entriesOf(value)) yield* tablesIn(each, [...path, key]);
  }

  function make(tag, className, ...children) {
    const element = Object.assign(document.createElement(tag), { className });
    element.append(...children);
    return element;
  }

  class Viewer {
    static #of = new WeakMap();

    static around(element) {
      const root = element.closest(".result");
      if (!Viewer.#of.has(root)) Viewer.#of.set(root, new Viewer(root));
      return Viewer.#of.get(root);
    }

    constructor(root) {
      this.part = (selector) => root.querySelector(selector);
      this.words = this.part(".result-bar").dataset;
      this.texts = [...root.querySelectorAll("[data-text]")];
      Object.assign(this, { raw: this.part("[data-text=raw]"), built: this.part(".result-view"), matches: [] });
      this.view = this.firstView = this.texts[0].dataset.text;
    }

    show(view = this.view) {
      this.view = view;
      for (const each of this.part(".segments")?.children ?? []) each.ariaPressed = each.dataset.view === view;
      const wanted = this.part("input").value;
      this.pattern = wanted && new RegExp(wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "giu");
      this.box = this.texts.find((each) => each.dataset.text === view) ?? this.built;
      for (const each of [...this.texts, this.built]) each.hidden = each !== this.box;
      if (this.box === this.built) this.built.replaceChildren(...this.build());
      this.find();
      this.goTo(0);
    }

    build() {
      const { cut } = this.words;
      this.value ??= parse(cut ? closed(this.raw.textContent) : this.raw.textContent);
      if (!isBranch(this.value)) return [make("div", "muted", this.words.notJson)];
      const note = cut ? [make("div", "muted small aside", cut)] : [];
      if (this.view === "tree") return [...note, this.branch(this.value, this.pattern, 0)];
      const tables = [...tablesIn(this.value)].sort((a, b) => b.rows.length - a.rows.length);
      if (!tables.length) return [make("div", "muted", this.words.noRows)];
      return [...note, this.paged(make("div", "vstack"), tables, (each) => this.table(each), 5)];
    }

    paged(holder, items, draw, size = PAGE, buttonHolder = holder) {
      let shown = 0;
      const more = make("button", "btn repeats");
      const add = () => {
        more.remove();
        holder.append(...items.slice(shown, (shown += size)).map(draw));
        more.textContent = this.words.more.replace("#", items.length - shown);
        if (shown < items.length) buttonHolder.append(more);
      };
      more.onclick = () => {
        add();
        this.find();
      };
      add();
      return holder;
    }

    // A search leaves the records that match, each of them whole.
    branch(value, pattern, depth) {
      const isRecord = depth > 0 && !Array.isArray(value);
      const entries = entriesOf(value).filter((each) => !pattern || isRecord || holds(each, pattern));
      return this.paged(make("div", "tree"), entries, ([key, each]) => {
        const name = make("span", Array.isArray(value) ? "tree-key aside" : "tree-key", String(key));
        if (!isBranch(each)) {
          return make("div", "tree-leaf", name, make("span", typeof each === "string" ? "text" : "literal", String(each)));
        }
        const size = entriesOf(each).length;
        const node = make("details", "", make("summary", "", name, make("span", "muted aside", Array.isArray(each) ? `[${size}]` : `{${size}}`)));
        const matches = pattern && holds([0, each], pattern);
        const fill = () => node.children.length > 1 || node.append(this.branch(each, matches && pattern, depth + 1));
        node.open = pattern ? matches : (depth === 0 && !Array.isArray(value)) || (depth < 2 && key === 0);
        if (node.open) fill();
        node.addEventListener("toggle", fill);
        return node;
      });
    }

    table({ path, rows }) {
      const columns = [...new Set(rows.flatMap(Object.keys))];
      const kept = [...rows.entries()].filter(([, row]) => !this.pattern || holds([0, Object.values(row)], this.pattern));
      const cell = (row, column) => {
        const value = Object.hasOwn(row, column) ? row[column] : "";
        return make("td", value instanceof Digits ? "literal" : "", make("div", "", inline(value)));
      };
      const line = ([index, row]) => make("tr", "", make("td", "muted aside", index), ...columns.map((each) => cell(row, each)));
      const head = make("thead", "aside", make("tr", "", ...["", ...columns].map((each) => make("th", "", each))));
      const count = this.words.rows.replace("#", kept.length === rows.length ? rows.length : `${kept.length} / ${rows.length}`);
      const body = make("tbody", "");
      const whole = make("div", "", make("div", "muted small aside", path ? `${path} · ${count}` : count), make("table", "data-table", head, body));
      this.paged(body, kept, line, PAGE, whole);
      return whole;
    }

    // Matches may span elements, such as the edge of an underlined figure.
    find() {
      const pieces = [];
      let text = "";
      const walker = document.createTreeWalker(this.box, NodeFilter.SHOW_TEXT);
      while (this.pattern && walker.nextNode()) {
        const node = walker.currentNode;
        if (node.parentElement.closest(".aside, button")) continue;
        pieces.push([node, text.length]);
        text += this.box === this.built ? `${node.data}\n` : node.data;
      }
      const pointAt = (place, isEnd) => {
        const [node, start] = pieces.findLast(([, start]) => start <= place - isEnd);
        return [node, place - start];
      };
      this.rangeOf = ({ index, 0: found }) => {
        const range = new Range();
        range.setStart(...pointAt(index, false));
        range.setEnd(...pointAt(index + found.length, true));
        return range;
      };
      this.matches = this.pattern ? [...text.matchAll(this.pattern)] : [];
      this.at = Math.min(this.at ?? 0, Math.max(this.matches.length - 1, 0));
      marks.all.clear();
      for (const match of this.matches.slice(0, MOST_MARKED)) marks.all.add(this.rangeOf(match));
      this.count();
    }

    count() {
      const { length } = this.matches;
      const unseen = this.box === this.built && this.built.querySelector("button") ? "+" : "";
      this.part("output").textContent = !this.pattern ? "" : length ? `${this.at + 1} / ${length}${unseen}` : this.words.noMatch;
    }

    goTo(index) {
      marks.current.clear();
      if (!this.matches.length) return;
      this.at = (index + this.matches.length) % this.matches.length;
      this.count();
      const range = this.rangeOf(this.matches[this.at]);
      marks.current.add(range);
      const { box } = this;
      const [found, frame] = [range, box].map((each) => each.getBoundingClientRect());
      box.scrollTop += found.top - frame.top - frame.height / 3;
      if (found.left < frame.left || found.right > frame.right) box.scrollLeft += found.left - frame.left - frame.width / 3;
    }
  }

  Object.assign(turnscope, {
    showRaw(element) {
      const text = element.closest(".raw");
      if (text.hidden) Viewer.around(element).show(text.dataset.text);
    },

    carryResult(old, fresh) {
      const { view, firstView } = Viewer.around(old);
      const wanted = (fresh.querySelector("input").value = old.querySelector("input").value);
      if (wanted || view !== firstView) queueMicrotask(() => Viewer.around(fresh).show(view));
    },
  });

  const onBar = (type, handle) => {
    document.addEventListener(type, (event) => event.target.closest?.(".result-bar") && handle(Viewer.around(event.target), event));
  };
  onBar("click", (viewer, { target }) => target.dataset.view && viewer.show(target.dataset.view));
  onBar("input", (viewer) => {
    clearTimeout(viewer.typing);
    viewer.typing = setTimeout(() => viewer.show(), 120);
  });
  onBar("keydown", (viewer, { key, shiftKey, isComposing, target }) => {
    if (key === "Enter" && !isComposing && target.matches("input")) viewer.goTo(viewer.at + (shiftKey ? -1 : 1));
  });
}
