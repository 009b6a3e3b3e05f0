// A viewer's page. It applies the patches of webui/ui/features/live/screen.py, and sends nothing.

{
  const SILENCE = 25_000; // The server speaks every ten seconds.
  const RETRY = 3000;
  const AT_END = 40;
  const language = `language=${document.documentElement.lang}`;
  const one = (selector) => document.querySelector(selector);
  const streams = new Map();
  let source, timer;

  // The chat and the timeline stay at their end, until the viewer scrolls away from it.
  const followers = [...document.querySelectorAll(".rows")].map((box) => {
    let [following, lastTop] = [true, 0];
    const follow = () => {
      if (following) box.scrollTop = box.scrollHeight;
      lastTop = box.scrollTop;
    };
    box.addEventListener("scroll", () => {
      const atEnd = box.scrollHeight - box.scrollTop - box.clientHeight < AT_END;
      following = atEnd || (following && box.scrollTop >= lastTop);
      lastTop = box.scrollTop;
    });
    const resizes = new ResizeObserver(follow);
    for (const each of [box, ...box.children]) resizes.observe(each);
    return follow;
  });

  function rowOf(html, index) {
    const row = turnscope.elementOf(html);
    row.dataset.index = index;
    return row;
  }

  function patchList(list, { start, end, rows }) {
    const had = new Map([...list.children].map((row) => [Number(row.dataset.index), row]));
    for (const [index, row] of had) if (index < start || index >= end) row.remove();
    const after = "newestFirst" in list.dataset ? "before" : "after";
    let previous = null;
    for (let index = start; index < end; index++) {
      const old = had.get(index);
      const row = index in rows ? rowOf(rows[index], index) : old;
      if (old && row !== old) {
        turnscope.carryOver(old, row);
        old.replaceWith(row);
      } else if (!old && previous) previous[after](row);
      else if (!old) list[after === "after" ? "prepend" : "append"](row);
      previous = row;
    }
  }

  function apply(patch) {
    if (patch.ended) return end();
    for (const [name, html] of Object.entries(patch.slots ?? {})) one(`[data-slot="${name}"]`).innerHTML = html;
    for (const [name, news] of Object.entries(patch.lists ?? {})) patchList(one(`[data-list="${name}"]`), news);
    if (patch.streams) turnscope.paintStreams(one("[data-streams]"), streams, patch.streams);
    if (patch.lists) {
      turnscope.markSelected();
      turnscope.hideRows();
    }
    for (const follow of followers) follow();
  }

  function end() {
    source.close();
    clearTimeout(timer);
    one(".workbench").replaceChildren(one("#ended").content);
  }

  function showLost(isLost) {
    one("[data-testid=live-lost]").hidden = !isLost;
    one("[data-slot=status]").hidden = isLost;
  }

  function reconnectIn(milliseconds) {
    clearTimeout(timer);
    timer = setTimeout(() => {
      showLost(true);
      connect();
    }, milliseconds);
  }

  // A phone that was offline at the end has missed the last message. A stream's error has no status.
  async function endIfGone() {
    const response = await fetch("open").catch(() => null);
    if (response?.status === 404 && one("#ended")) end();
  }

  function connect() {
    source?.close();
    source = new EventSource(`events?${language}`);
    reconnectIn(SILENCE);
    source.onmessage = ({ data }) => {
      showLost(false);
      reconnectIn(SILENCE);
      apply(JSON.parse(data));
    };
    source.onerror = () => {
      source.close();
      showLost(true);
      reconnectIn(RETRY);
      endIfGone();
    };
  }

  document.addEventListener("click", async ({ target }) => {
    if (!target.dataset.fetch) return;
    const holder = target.closest("[data-index]");
    const response = await fetch(`${target.dataset.fetch}?${language}`).catch(() => null);
    if (response?.ok) holder.replaceWith(rowOf(await response.text(), holder.dataset.index));
    else showLost(true);
  });

  connect();
}
