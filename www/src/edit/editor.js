// The scenario as text, with its fault underlined.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { setDiagnostics } from "@codemirror/lint";
import { Annotation, EditorState } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

/** @import { Diagnostic } from "../../pkg/gridsched.js" */

/** Marks a change that was not typed here, and so need not be reported. */
const fromOutside = Annotation.define();

export class Editor {
  #view;
  #extensions;
  /** That of the project on show. @type {string | undefined} */
  #id;
  /** Each other project's text with its undo history, by id. @type {Map<unknown, EditorState>} */
  #others = new Map();

  /**
   * @param {HTMLElement} parent
   * @param {(text: string) => void} onEdit
   */
  constructor(parent, onEdit) {
    this.#extensions = [
      lineNumbers(),
      history(),
      keymap.of([...defaultKeymap, ...historyKeymap].filter(({ key }) => key !== "Mod-Enter")),
      StreamLanguage.define(toml),
      syntaxHighlighting(classHighlighter),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Scenario as TOML", tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged, transactions, state }) => {
        const typed = !transactions.some((transaction) => transaction.annotation(fromOutside));
        if (docChanged && typed) onEdit(state.doc.toString());
      }),
    ];
    this.#view = new EditorView({ parent, extensions: this.#extensions });
  }

  /**
   * Undo takes back edits to this project, and never its opening.
   * @param {string} text
   * @param {string | undefined} id The project's.
   */
  show(text, id) {
    if (id !== this.#id) {
      const { state } = this.#view;
      this.#others.set(this.#id, state);
      this.#id = id;
      // A project that goes on as a copy while the user types keeps its cursor.
      const isCopy = this.#view.hasFocus && state.doc.toString() === text;
      const blank = () => EditorState.create({ doc: text, extensions: this.#extensions });
      if (!isCopy) this.#view.setState(this.#others.get(id) ?? blank());
    }
    const { doc } = this.#view.state;
    if (doc.toString() === text) return;
    const changes = { from: 0, to: doc.length, insert: text };
    this.#view.dispatch({ changes, annotations: fromOutside.of(true) });
  }

  /** @param {Diagnostic | undefined} fault One in this text, or nothing to clear the underline. */
  underline(fault) {
    const marks = [];
    if (fault?.place) {
      const message = [fault.message, fault.help].filter(Boolean).join("; ");
      marks.push({
        ...this.#range(fault.place),
        message,
        severity: /** @type {const} */ ("error"),
      });
    }
    this.#view.dispatch(setDiagnostics(this.#view.state, marks));
  }

  /** @param {NonNullable<Diagnostic["place"]>} place */
  goTo(place) {
    const { from, to } = this.#range(place);
    this.#view.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
    this.#view.focus();
  }

  /**
   * Spans count UTF-8 bytes, and the editor UTF-16 units.
   * @param {NonNullable<Diagnostic["place"]>} place
   */
  #range({ span }) {
    const bytes = new TextEncoder().encode(this.#view.state.doc.toString());
    const offset = (/** @type {number} */ at) =>
      new TextDecoder().decode(bytes.slice(0, at)).length;
    return { from: offset(span.start), to: offset(span.end) };
  }
}
