// Keeps the composer's attached files through a reload. Each tab has its own, for up to a day.

turnscope.keptFiles = {
  async read() {
    const [tab, dayAgo] = [sessionStorage["turnscope-files"], Date.now() - 86_400_000];
    let files = [];
    await this._change((store) => {
      store.openCursor().onsuccess = ({ target: { result: cursor } }) => {
        if (cursor?.key === tab) files = cursor?.value.files ?? [];
        else if (cursor?.value.time < dayAgo) cursor.delete();
        cursor?.continue();
      };
    });
    return files;
  },

  write(files) {
    const tab = (sessionStorage["turnscope-files"] ??= String(Math.random()));
    return this._change((store) => (files.length ? store.put({ files, time: Date.now() }, tab) : store.delete(tab)));
  },

  _change(work) {
    return new Promise((resolve, reject) => {
      const opening = indexedDB.open("turnscope");
      opening.onupgradeneeded = () => opening.result.createObjectStore("files");
      opening.onerror = () => reject(opening.error);
      opening.onsuccess = () => {
        const transaction = opening.result.transaction("files", "readwrite");
        transaction.oncomplete = resolve;
        transaction.onabort = () => reject(transaction.error);
        work(transaction.objectStore("files"));
        opening.result.close();
      };
    });
  },
};
