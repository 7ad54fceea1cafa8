// Taking a session's changes back. Nothing is done but what a preview showed.

import { send } from "../api.js";
import { h, update } from "../dom.js";
import { capital, clock, counted } from "../format.js";
import { action, button, failure, notice } from "./common.js";
import { openDialog } from "./dialog.js";
import { pageOf, pagedList } from "./paged-list.js";

const DONE = { restore: "restored", revert: "reverted", delete: "deleted" };

/** `request` is {to}, {call}, {path, to} or {redo}. */
export function previewUndo(session, request, onDone) {
  const [body, outcome] = [h(".stack"), h("div")];
  const force = h("input", { type: "checkbox", onchange: action(outcome, look) });
  const forcing = h("label.toggle", { hidden: true }, force, "Put those back too. What is there now is saved first.");
  const close = h("button", { autofocus: true, onclick: () => dialog.close() }, "Cancel");
  const agree = button(request.redo ? "Redo it" : "Undo it", action(outcome, carryOut), "danger");
  const isAtWork = ["working", "stuck"].includes(session.standing.state);
  const caution = isAtWork && notice("warn", "The agent is still at work. It will be told, but may be changing these files.");
  const dialog = openDialog(request.redo ? "Redo" : "Undo", caution, body, forcing, outcome, h("p.actions", close, agree));
  const ask = (more) => send("POST", "/api/dashboard/undo", { id: session.id, ...request, force: force.checked, ...more });
  let plan;

  async function look() {
    agree.hidden = true;
    plan = await ask();
    update(body, describe(plan, request, false));
    forcing.hidden = !(plan.can_force || force.checked);
    agree.hidden = !plan.files.length;
  }

  async function carryOut() {
    try {
      update(body, describe(await ask({ agreed: plan.digest }), request, true));
    } catch (error) {
      if (error.status !== 409) throw error;
      await look();
      return [failure(error), h("p.soft", "The preview above is new.")];
    }
    agree.hidden = forcing.hidden = true;
    update(close, "Close");
    close.focus();
    onDone();
  }

  action(outcome, look)();
}

function describe({ what, files, left, notes }, request, done) {
  const subject = request.redo ? `the undo of ${what}` : request.path ? "this session's changes to one file" : what;
  const opening = files.length ? `${done ? "Took" : "This takes"} back ${subject}:` : `Nothing of ${subject} can be taken back.`;
  const step = ({ action: verb, path }) => h("li", h("b", capital(done ? DONE[verb] : verb)), " ", h("code", path));
  return [
    h("p.wrap", opening),
    h("ul.steps",
      files.map(step),
      left.map(({ path, reason }) => h("li", h("b.warn", "Left alone"), " ", h("code", path), `: ${reason}.`)),
    ),
    notes.map((note) => notice("warn", note)),
    done && !request.redo && h("p.soft", "“Redo” takes this back."),
  ];
}

/** The ways back that a session has. */
export function undoChoices(start) {
  const buttons = h("p.actions");
  let calls = [];
  const list = pagedList((page) => pageOf(calls, page, callRow), () => h("p.soft", "No call has changed a file."), { key: "calls", step: 5 });
  const choice = (label, request) => h("button", { type: "button", "data-key": label, onclick: () => start(request) }, label);

  function callRow({ id, label, time, files, file_count: count }) {
    const names = count > files.length ? `${files.join(", ")}: ${counted(count, "file")} in all` : files.join(", ");
    return h("li.row.spread",
      h("div", h("p.clip", h("code", label)), h("p.when.wrap", `${clock(time)} · ${names}`)),
      h("button.small", { type: "button", "data-key": id, "aria-label": `Undo the call ${label}`, onclick: () => start({ call: id }) }, "Undo"),
    );
  }

  function draw(undo) {
    calls = undo.calls;
    update(buttons,
      choice("Last turn", { to: "prompt" }),
      undo.green && choice("Back to the last pass", { to: "green" }),
      choice("Whole session", { to: "start" }),
      undo.redo && choice("Redo", { redo: true }),
    );
    return list.refresh();
  }

  return { node: h(".stack", buttons, list.node), draw };
}
