// Questions to the person. They are modal, so no live update can move what is under the pointer.

import { h } from "../dom.js";
import { action, button } from "./common.js";

export function openDialog(title, ...content) {
  const dialog = h("dialog", { "aria-label": title }, h(".stack", h("p.empty-title", title), content));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** If the person agrees, `work` is done. If it fails, the dialog stays and says why. */
export function confirmThen(question, detail, verb, work) {
  const outcome = h("div");
  const agree = action(outcome, async () => {
    await work();
    dialog.close();
  });
  const cancel = h("button", { autofocus: true, onclick: () => dialog.close() }, "Cancel");
  const dialog = openDialog(question, detail, outcome, h("p.actions", cancel, button(verb, agree, "danger")));
  dialog.scrollTop = 0;
}
