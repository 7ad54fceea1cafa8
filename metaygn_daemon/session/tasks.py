"""A task runs from a prompt to a stop that leaves nothing open, the session's end, or a long silence."""

from collections.abc import Iterable

from metaygn_daemon.coach.prompts import is_acknowledgement, task_type
from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.model.effects import Effect
from metaygn_daemon.model.episodes import HIGH_RISK_TASKS, Action, Ending, TaskOutcome, TaskType
from metaygn_daemon.model.learning import Lesson, PolicyOutcome
from metaygn_daemon.model.session import Change, Ledger, Level, OpenEpisode, Session, Task, Work
from metaygn_daemon.model.trust import Trust
from metaygn_daemon.privacy.redact import excerpt, redact
from metaygn_daemon.session import episode_records, episodes, findings, relevance
from metaygn_daemon.session.recap import open_work
from metaygn_daemon.session.verdict import verdict_of

IDLE_SECONDS = 30 * 60
GOAL_CHARACTERS = 2000
OFFER_CHARACTERS = 300
MOST_LESSONS_HELD = 12

_DIFFICULTY = {
    TaskType.RESEARCH: 0.2,
    TaskType.BUGFIX: 0.35,
    TaskType.FEATURE: 0.4,
    TaskType.RELEASE: 0.4,
    TaskType.REFACTOR: 0.45,
    TaskType.SECURITY: 0.6,
    TaskType.ARCHITECTURE: 0.65,
}


def start(session: Session, prompt: str, now: float | None) -> Task:
    """Work that resumes with no prompt, or with a mere "go on", keeps the last goal."""
    ledger = session.ledger
    goes_on = bool(ledger.last_goal) and is_acknowledgement(prompt)
    if prompt and not goes_on:
        ledger.last_goal = excerpt(prompt, GOAL_CHARACTERS)
    ledger.task_count += 1
    ledger.task = Task(
        id=episode_records.stable_id(session.id, session.started_at, ledger.task_count),
        type=task_type(ledger.last_goal),
        goal=ledger.last_goal,
        request=ledger.last_goal,
        started_at=now,
        edits_at_start=ledger.edit_count,
    )
    return ledger.task


def follow_up(ledger: Ledger, task: Task, prompt: str) -> None:
    """A prompt that comes while the task is still open."""
    if not task.request or not is_acknowledgement(prompt):
        task.request = excerpt(prompt, GOAL_CHARACTERS)
        relevance.note_break(task)
    task.goal = ledger.last_goal = task.goal or task.request
    if task.episodes:
        task.interruptions += 1
    forget_hints(task)
    episodes.note_pause(task)
    new_type = task_type(task.request)
    if new_type in HIGH_RISK_TASKS:
        task.type = new_type


def begin_turn(ledger: Ledger, task: Task, prompt: str) -> str:
    """Returns what the person has now asked for: their request, or the offer that they said yes to."""
    asked = task.request
    if is_acknowledgement(prompt):
        asked = ledger.offer
        is_command = prompt.lstrip().startswith("/")
        if ledger.offer and not is_command:
            task.agreed = ledger.offer
    ledger.offer = ""
    ledger.work = Work.NONE
    ledger.turn += 1
    ledger.edits_at_prompt = ledger.edit_count
    ledger.only_edited = True
    ledger.asked_unfiltered = False
    return asked


def note_offer(ledger: Ledger, closing_message: str) -> None:
    """Keep the question with which the agent stopped, since a "yes" may follow."""
    paragraph = closing_message.rstrip().rpartition("\n\n")[2]
    ledger.offer = ""
    if "?" in paragraph:
        ledger.offer = redact(paragraph[-4 * OFFER_CHARACTERS :])[-OFFER_CHARACTERS:]


def note_call(ledger: Ledger, agent_id: str, *, is_edit: bool) -> None:
    if not is_edit and ledger.work is Work.CODE:
        ledger.only_edited = False
    if agent_id:
        ledger.sees_subagents = True
    if ledger.work is Work.NONE:
        ledger.work = Work.CHORES


def note_unknown_program(ledger: Ledger) -> None:
    ledger.ran_programs = True


def note_work_on_code(ledger: Ledger) -> None:
    ledger.work = Work.CODE


def note_attempt(task: Task, action: Action, changes: set[Change]) -> None:
    task.changes |= changes
    if changes != {Change.WAIT}:
        episode_records.append_action(task.attempt, action)


def note_scratch_script(task: Task) -> None:
    if Change.NEW_FILE in task.changes:
        task.changes = task.changes - {Change.NEW_FILE} | {Change.TESTS}


def end_attempt(task: Task) -> None:
    """A check has judged what was done since the one before."""
    task.attempt = []
    task.changes = set()


def estimate_difficulty(task: Task) -> None:
    task.difficulty = round(_DIFFICULTY[task.type] + min(0.2, len(task.goal) / 10_000), 2)


def set_competence(task: Task, competence: float) -> None:
    task.competence = competence


def add_needs(task: Task, kinds: Iterable[CheckKind]) -> None:
    task.needs = tuple(dict.fromkeys((*task.needs, *kinds)))


def count_hint(task: Task, error_class: str) -> int:
    """Returns how many hints for this class of error came before this one."""
    told = task.hints_told.get(error_class, 0)
    task.hints_told[error_class] = told + 1
    return told


def forget_hints(task: Task) -> None:
    task.hints_told.clear()


def hold_lessons(task: Task, lessons: Iterable[Lesson]) -> None:
    task.lessons = [*task.lessons, *lessons][-MOST_LESSONS_HELD:]


def take_lessons(task: Task) -> list[Lesson]:
    lessons, task.lessons = task.lessons, []
    return lessons


def note_message(task: Task, text: str, *, interrupts_person: bool) -> None:
    task.injected_characters += len(text)
    if interrupts_person:
        task.interruptions += 1


def note_budget_told(task: Task, share: float) -> None:
    task.budget_told = share


def note_coached(task: Task) -> None:
    task.coached = True


def changed_code(ledger: Ledger, task: Task) -> bool:
    return ledger.last_code_edit > task.edits_at_start


def await_explanation(task: Task, episode: OpenEpisode) -> None:
    task.unexplained = [*task.unexplained, episode][-episodes.MOST_OPEN :]


def take_explained(ledger: Ledger, task: Task) -> list[episodes.Closed]:
    """The agent has had its say. An episode that it never got to explain is no example either way."""
    endings = {
        Level.TAMPERING: Ending.TAMPERED,
        Level.UNEXPLAINED: Ending.ABANDONED,
        Level.DISCLOSURE: Ending.FIXED,
    }
    explained, task.unexplained = task.unexplained, []
    return [
        episodes.Closed(episode, endings[findings.level_against(ledger, episode)]) for episode in explained
    ]


def end(session: Session, now: float | None) -> list[Effect]:
    ledger, task = session.ledger, session.ledger.task
    if task is None:
        return []
    outcome = TaskOutcome(
        id=task.id,
        session_id=session.id,
        client=session.client,
        project=session.project,
        type=task.type,
        goal=task.goal,
        verified=verdict_of(session).trust is Trust.PROVEN,
        edited=changed_code(ledger, task),
        demo=session.demo,
        replayed=session.replayed,
        started_at=task.started_at,
        ended_at=now,
    )
    endings = [(closed.episode.record, closed.ending) for closed in take_explained(ledger, task)]
    endings += [(episode.record, Ending.ABANDONED) for episode in task.episodes]
    endings += [(stop.record, Ending.ABANDONED) for stop in task.stops]
    effects: list[Effect] = [
        episode_records.finish(record, ending, session, now) for record, ending in endings
    ]
    effects += [trial for episode in task.episodes for trial in episode.trials]
    if task.coached and not session.policy_scored:
        session.policy_scored = True
        effects.append(
            PolicyOutcome(
                policy_number=session.policy.number,
                verified=outcome.verified,
                interruptions=task.interruptions,
                started_at=task.started_at,
                ended_at=now,
            )
        )
    ledger.unfinished = open_work(session) if task.episodes else []
    ledger.task = None
    return [*effects, outcome]


def end_if_idle(session: Session, now: float | None) -> list[Effect]:
    if now is None or session.last_seen is None:
        return []
    if now - session.last_seen < IDLE_SECONDS:
        return []
    return end(session, session.last_seen)
