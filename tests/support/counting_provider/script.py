"""What the fake model does next, decided from the conversation so far."""

from dataclasses import dataclass, field

DONE = "The task is done."
SUB_TASK_DONE = "The sub-task is done."


@dataclass
class Plan:
    # The main agent runs this many shell commands, one a call, and then says DONE.
    # A caller that offers no shell tool gets DONE at once.
    steps: int = 3
    command: str = "cat notes/{step}.txt"
    # Before that, it starts this many sub-agents at once. Each runs `sub_agent_steps` commands.
    sub_agents: int = 0
    sub_agent_steps: int = 3
    # The length of each answer. A lower cap cuts the answer short, before its tool call.
    output_tokens: int = 400
    # Each answer uses the whole of its cap, on reasoning that the caller never sees.
    writes_up_to_cap: bool = False
    misses_cache: bool = False
    # How long each answer takes, after its first event.
    seconds: float = 0
    # After this many calls, an answer never gets past its first event.
    stalls_after: int | None = None
    # Sub-agents get no answer until this many of their calls have been open at once.
    sub_agents_meet: int = 0
    # After the second call, this many requests get a server error, which costs nothing.
    errors: int = 0


@dataclass
class Progress:
    """What a conversation shows of the work so far."""

    has_shell: bool
    is_sub_agent: bool
    commands_run: int
    sub_agents_started: int
    sub_agents_finished: int


@dataclass
class Move:
    """At most one of these is set. With none, the model ends its turn with `words`."""

    command: str = ""
    sub_tasks: list = field(default_factory=list)
    waits_for_sub_agents: bool = False
    words: str = ""


def next_move(plan, progress):
    if not progress.has_shell:
        return Move(words=DONE)
    if not progress.is_sub_agent and progress.sub_agents_finished < plan.sub_agents:
        if progress.sub_agents_started:
            return Move(waits_for_sub_agents=True)
        return Move(sub_tasks=[f"part_{number}" for number in range(plan.sub_agents)])
    steps = plan.sub_agent_steps if progress.is_sub_agent else plan.steps
    if progress.commands_run < steps:
        return Move(command=plan.command.format(step=progress.commands_run))
    return Move(words=SUB_TASK_DONE if progress.is_sub_agent else DONE)
