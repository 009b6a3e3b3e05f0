// The browser's half of webui/ui/core/row_list.py. It holds a window of rows between two spacers,
// and works on the DOM itself: an update through Vue would cost time for the whole page.

const MARGIN = 300; // Pixels of rows to keep ready beyond each edge.
const AT_END = 24;

export default {
  props: { reversed: Boolean, estimate: Number, initial: Object },
  emits: ["window"],
  render() {
    const part = (name) => Vue.h("div", { ref: name, class: `rows-${name}` });
    return Vue.h("div", { class: "rows", onScrollPassive: this.scrolled }, [
      ...["above", "body", "below", "streams"].map(part),
    ]);
  },
  mounted() {
    Object.assign(this, { rows: new Map(), streams: new Map(), start: 0, total: 0, prepended: 0 });
    Object.assign(this, { following: true, serverFollows: true, asking: true, lastTop: 0 });
    this.patch(this.initial);
    this.resizes = new ResizeObserver(() => this.settle());
    for (const element of [this.$el, this.$refs.body]) this.resizes.observe(element);
    this.$emit("window", { mounted: true, count: this.windowSize() });
  },
  unmounted() {
    this.resizes.disconnect();
  },
  methods: {
    patch({ rows, start, total, prepended, empty, streams, follow, reveal, seq, answer }) {
      if (answer) this.asking = false;
      if (follow) this.following = this.serverFollows = true;
      if (rows) {
        const addedAbove = this.reversed ? 0 : prepended - this.prepended;
        this.prepended = prepended;
        this.keepingPlace(() => this.showRows(rows, start, total, empty), addedAbove);
      }
      if (streams) turnscope.paintStreams(this.$refs.streams, this.streams, streams);
      if (reveal) this.reveal(reveal, seq);
      this.settle();
    },

    showRows(rows, start, total, empty) {
      const { above, body, below } = this.$refs;
      const shown = new Map();
      for (const [key, html] of this.reversed ? [...rows].reverse() : rows) {
        const old = this.rows.get(key);
        const same = old && (html === null || html === old.html);
        if (same || html) shown.set(key, same ? old : { html, element: turnscope.elementOf(html) });
        if (old && !same) turnscope.carryOver(old.element, shown.get(key).element);
      }
      const elements = new Set([...shown.values()].map((row) => row.element));
      for (const child of [...body.children]) if (!elements.has(child)) child.remove();
      let next = body.firstElementChild;
      for (const element of elements) {
        if (element === next) next = next.nextElementSibling;
        else body.insertBefore(element, next);
      }
      if (empty) body.append(turnscope.elementOf(empty));
      Object.assign(this, { rows: shown, start, total });
      this.$el.toggleAttribute("data-filled", total > 0);
      const outside = [start, total - start - shown.size];
      [this.countAbove, this.countBelow] = this.reversed ? outside.reverse() : outside;
      above.style.height = `${this.countAbove * this.estimate}px`;
      below.style.height = `${this.countBelow * this.estimate}px`;
    },

    // The first row on screen stays where it is, whatever changes around it.
    keepingPlace(change, addedAbove) {
      if (this.following) return change();
      const { top, bottom } = this.$el.getBoundingClientRect();
      const [key, row] = [...this.rows].find(([, each]) => {
        const box = each.element.getBoundingClientRect();
        return box.bottom > top && box.top < bottom;
      }) ?? [];
      const before = row?.element.getBoundingClientRect().top;
      const place = this.placeAtTop() + addedAbove;
      change();
      const kept = this.rows.get(key)?.element;
      const arrived = !row && [...this.rows.values()][place - this.countAbove]?.element;
      if (kept) this.scrollBy(kept.getBoundingClientRect().top - before);
      else if (arrived) this.scrollBy(arrived.getBoundingClientRect().top - top);
      else if (addedAbove) this.scrollBy(place * this.estimate - this.$el.scrollTop);
    },

    reveal(key, seq) {
      const rows = [...this.$el.querySelectorAll(`[data-seq="${seq}"]`)];
      const aimed = rows.find((each) => each.dataset.call && each.dataset.call === turnscope.aim?.call);
      const row = aimed ?? rows[0] ?? this.rows.get(key)?.element;
      if (!row) return;
      const above = row.closest("[data-within]")?.previousElementSibling;
      if (above?.dataset.heads) this.scrollTo(above); // A step's first row is shown with its heading.
      this.scrollTo(row);
      const figure = aimed?.matches(".observation") && turnscope.showAim(aimed);
      if (figure) this.scrollTo(figure);
      this.following = this.fromEnd() < AT_END;
      if (!this.following || this.countAbove + this.countBelow) this.serverFollows = undefined;
    },

    scrollTo(element) {
      const [box, frame] = [element, this.$el].map((each) => each.getBoundingClientRect());
      const [over, under] = [box.top - frame.top - 8, box.bottom - frame.bottom + 8];
      if (over < -8) this.scrollBy(over);
      else if (under > 8) this.scrollBy(Math.min(over, under));
    },

    scrollBy(pixels) {
      this.$el.scrollTop += pixels;
      this.lastTop = this.$el.scrollTop;
    },

    scrolled() {
      const moved = this.$el.scrollTop - this.lastTop;
      if (!moved || !this.$el.clientHeight) return;
      this.lastTop = this.$el.scrollTop;
      if (this.size() !== this.settledSize) return; // The pane was resized, and `settle` comes next.
      const away = this.reversed ? moved > 0 : moved < 0;
      // Content that grows is not the user's scrolling away.
      if (away) this.following = this.fromEnd() < 2;
      else if (this.fromEnd() < AT_END) this.following = true;
      this.settle();
    },

    size() {
      return `${this.$el.clientWidth}x${this.$el.clientHeight}`;
    },

    fromEnd() {
      const { scrollTop, scrollHeight, clientHeight } = this.$el;
      return this.reversed ? scrollTop : scrollHeight - scrollTop - clientHeight;
    },

    // Counted from the top of the whole list.
    placeAtTop() {
      const top = this.$el.getBoundingClientRect().top;
      const body = this.$refs.body.getBoundingClientRect();
      if (top < body.top) return Math.floor(this.$el.scrollTop / this.estimate);
      const passed = [...this.rows.values()].filter(
        (row) => row.element.getBoundingClientRect().bottom <= top,
      );
      const beyond = Math.max(Math.floor((top - body.bottom) / this.estimate), 0);
      return this.countAbove + passed.length + beyond;
    },

    windowSize() {
      const measured = this.rows.size && this.$refs.body.offsetHeight / this.rows.size;
      const rowHeight = Math.max(Math.min(measured || this.estimate, this.estimate), 10);
      return Math.ceil((this.$el.clientHeight + 3 * MARGIN) / rowHeight);
    },

    // Stays at the end if it was there, and asks for the rows that are about to come into view.
    settle() {
      if (!this.$el.clientHeight) return;
      this.settledSize = this.size();
      if (this.following) this.scrollBy(this.reversed ? -this.$el.scrollTop : this.fromEnd());
      const [frame, body] = [this.$el, this.$refs.body].map((each) => each.getBoundingClientRect());
      const lacking =
        (this.countAbove && body.top > frame.top - MARGIN / 3) ||
        (this.countBelow && body.bottom < frame.bottom + MARGIN / 3);
      if (this.asking || !(lacking || this.following !== this.serverFollows)) return;
      const count = this.windowSize();
      const first = Math.max(this.placeAtTop() - Math.floor(count / 4), 0);
      const end = this.following ? null : this.reversed ? this.total - first : first + count;
      const asked = JSON.stringify([end, count, this.start, this.total]);
      if (asked === this.asked && this.following === this.serverFollows) return;
      Object.assign(this, { asked, asking: true, serverFollows: this.following });
      this.$emit("window", { end, count, prepended: this.prepended });
    },
  },
};
