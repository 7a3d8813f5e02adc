"""What happened in an agent's session, in terms that belong to no client."""

SHELL = "Bash"  # the name under which every client's shell tool is recorded

START = "start"  # a session or subagent began, or goes on with a new context
PROMPTED = "prompted"  # the user, or a parent agent, sent `prompt`
BEFORE = "before"  # a command is about to run, and a reply stops it
DETACHED = "detached"  # a command went on in the background, as `job`
FAILED = "failed"
SUCCEEDED = "succeeded"
UNKNOWN = "unknown"  # a command ended, and the client does not say how
EDITED = "edited"
READ = "read"  # any other tool ended well

POSIX = "posix"
POWERSHELL = "powershell"


def session_of(agent: str) -> str:
    """The session in an event's SESSION/SUBAGENT."""
    return agent.partition("/")[0]


class Event:
    what = START
    project = ""  # the folder that the client was started in, if it says
    shell = POSIX  # the language of the command
    output = ""
    exit_code: int | None = None
    is_cut = False  # the client dropped the end of the output
    files: tuple[str, ...] = ()  # what a tool read or edited: absolute, or relative to `cwd`
    prompt = ""  # never stored
    job = ""  # the client's id for a background command. Its ending need not repeat the command
    takes_reply = True  # otherwise what we have to say waits for the next event
    can_hold = True  # whether the client lets us stop a command

    def __init__(self, session: str, cwd: str, tool: str = SHELL, attempt: str = "", call: str = "") -> None:
        self.session = session  # SESSION/SUBAGENT
        self.cwd = cwd
        self.tool = tool
        self.attempt = attempt  # the command, or another tool's target
        self.call = call  # the same for two deliveries of one event; empty if the client gives nothing to go by

    def ended(self, what: str, exit_code: int | None = None, output: str = "") -> "Event":
        self.what, self.exit_code, self.output = what, exit_code, output
        return self

    def exited(self, exit_code: object, output: str) -> "Event":
        """A shell command ended. Anything but a number for its code means that nobody knows how."""
        self.tool = SHELL
        if type(exit_code) is not int:
            return self.ended(UNKNOWN, None, output)
        return self.ended(FAILED if exit_code else SUCCEEDED, exit_code, output)
