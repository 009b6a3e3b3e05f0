// The browser's half of webui/ui/chat/composer.py. A message is cleared only once it is stored.

const DRAFT = "turnscope-draft";

export default {
  props: { address: String, placeholder: String, words: Object, limits: Object },
  emits: ["stop", "writing"],
  data: () => ({ files: [], problem: "", running: false, summarising: false, sending: false }),
  template: `
    <div class="composer" @dragover.prevent @drop.prevent="attach($event.dataTransfer.files)">
      <div v-if="problem" class="callout red" role="alert" data-testid="composer-problem">{{ problem }}</div>
      <textarea ref="text" rows="1" data-testid="composer" :placeholder="placeholder" :aria-label="placeholder"
        :readonly="sending" @keydown.enter="enter" @keydown.esc="escape" @input="edited" @paste="pasted"
        @beforeinput="$event.target.value || $emit('writing')"></textarea>
      <div v-if="files.length" class="hstack wrap">
        <button v-for="(file, index) in files" class="chip outline" data-testid="attached" :title="words.remove"
          @click="files.splice(index, 1)">{{ file.name }} ✕</button>
      </div>
      <div class="hstack">
        <input ref="picker" type="file" multiple hidden data-testid="attach-input" @change="picked">
        <button class="btn" data-testid="attach" @click="$refs.picker.click()">{{ words.attach }}</button>
        <slot></slot>
        <span v-if="running || summarising" class="spinner push"></span>
        <span v-if="summarising" class="muted small" role="status" data-testid="summarising">{{ sending ? words.waiting : words.summarising }}</span>
        <button v-if="running || summarising" class="btn danger" data-testid="stop" @click="focus(); $emit('stop')">{{ words.stop }}</button>
        <button v-else class="btn primary push" data-testid="send" :disabled="sending" @click="send">{{ words.send }}</button>
      </div>
    </div>`,
  mounted() {
    turnscope.setDraft = this.setDraft;
    this.setDraft(sessionStorage[DRAFT] ?? "");
    sessionStorage.removeItem(DRAFT);
    addEventListener("pagehide", () => sessionStorage.setItem(DRAFT, this.$refs.text.value));
    turnscope.takeBack = this.takeBack;
    // With no storage there is nothing to restore, and `keepFiles` has said so.
    turnscope.keptFiles.read().then((files) => files.length && this.attach(files), () => {});
  },
  watch: { files: { handler: "keepFiles", deep: 1 } },
  methods: {
    setRunning(running) {
      this.running = running;
      if (!running && this.problem === this.words.busy) this.problem = "";
    },
    setSummarising(summarising) {
      this.summarising = summarising;
    },
    keepFiles() {
      turnscope.keptFiles.write([...this.files]).catch(() => {
        if (this.files.length) this.problem = this.words.notKept;
      });
    },
    // A message goes back in front of whatever has been typed since.
    async takeBack(text, attachments) {
      this.setDraft([text, this.$refs.text.value].filter((each) => each.trim()).join("\n\n"));
      const download = async ({ address, name, type }) => {
        const response = await fetch(address);
        if (!response.ok) throw new Error(response.statusText);
        return new File([await response.blob()], name, { type });
      };
      try {
        this.attach(await Promise.all(attachments.map(download)));
      } catch {
        this.problem = this.words.notTakenBack;
      }
    },
    forgetRefusal() {
      if (this.problem === this.refusal) this.problem = "";
    },
    focus() {
      this.$refs.text.focus();
    },
    setDraft(text) {
      this.$refs.text.value = text;
      this.focus();
      this.edited();
    },
    edited() {
      const text = this.$refs.text;
      text.style.height = "auto";
      text.style.height = text.value ? `${text.scrollHeight}px` : "";
    },
    enter(event) {
      if (event.shiftKey || event.isComposing || event.keyCode === 229) return;
      event.preventDefault();
      this.send();
    },
    escape(event) {
      if (!event.isComposing && !this.running) this.$refs.text.blur();
    },
    pasted(event) {
      // Spreadsheets copy a picture of the cells along with their text.
      if (!event.clipboardData.getData("text")) this.attach(event.clipboardData.files);
    },
    picked(event) {
      this.attach(event.target.files);
      event.target.value = "";
    },
    attach(files) {
      this.problem = "";
      for (const file of files) {
        if (file.size > this.limits.bytes) this.problem = `${file.name}: ${this.words.tooLarge}`;
        else if (this.files.length >= this.limits.files) this.problem = this.words.tooMany;
        else this.files.push(file);
      }
    },
    async send() {
      const text = this.$refs.text.value;
      if (this.sending || !(text.trim() || this.files.length)) return;
      this.problem = this.running ? this.words.busy : "";
      if (this.running) return;
      const body = new FormData();
      // As a file, because a form rewrites the line ends of a field.
      if (text.trim()) body.append("text", new Blob([text]), "text");
      for (const file of this.files) body.append("file", file);
      this.sending = true;
      try {
        const { sent, problem } = await (await fetch(this.address, { method: "POST", body })).json();
        this.problem = this.refusal = problem ?? "";
        if (sent) {
          this.files = [];
          this.setDraft("");
        }
      } catch {
        this.problem = this.words.unreachable;
      }
      this.sending = false;
    },
  },
};
