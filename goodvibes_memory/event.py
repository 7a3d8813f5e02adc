"""What happened in an agent's session, in terms that belong to no client."""

SHELL = "Bash"  # the name under which every client's shell tool is recorded

START = "start"  # a session or subagent began, or goes on with a new context
PROMPTED = "prompted"  # the user, or a parent agent, sent `prompt`
BEFORE = "before"  # a command is about to run, and a reply stops it
COMPACTED = "compacted"  # the context is being dropped, and the client takes no text just now
DETACHED = "detached"  # a command went on in the background, as `job`
FAILED = "failed"
SUCCEEDED = "succeeded"
UNKNOWN = "unknown"  # a tool ended, and the client does not say how
EDITED = "edited"
READ = "read"

FILE_VIEWERS = ("cat", "head", "tail", "sed", "nl", "less", "more", "bat", "awk", "type", "gc", "get-content")

POSIX = "posix"
POWERSHELL = "powershell"
CMD = "cmd"


class Event:
    def __init__(
        self,
        what: str,
        *,
        session: str,
        cwd: str,
        tool: str = SHELL,
        attempt: str = "",
        output: str = "",
        exit_code: int | None = None,
        call: str = "",
        project: str = "",
    ) -> None:
        self.what = what
        self.session = session  # each subagent has its own
        self.cwd = cwd
        self.project = project  # the folder that the client was started in, if it says
        self.tool = tool
        self.attempt = attempt  # the command, or another tool's target
        self.output = output
        self.exit_code = exit_code
        self.call = call  # the same for two deliveries of one event; empty if the client gives nothing to go by
        self.shell = POSIX  # the language of the command
        self.files: list[str] = []  # what was read or edited: absolute, or relative to `cwd`
        self.prompt = ""  # never stored
        self.job = ""  # the client's id for a background command. Its ending need not repeat the command
        self.is_cut = False  # the client dropped the end of the output

    def ended(self, what: str, exit_code: int | None = None, output: str = "") -> "Event":
        self.what, self.exit_code, self.output = what, exit_code, output
        if what in (READ, EDITED):
            self.files = [self.attempt]
        if what == BEFORE:
            self.tool = SHELL
        return self

    def edited(self, files: list[str]) -> "Event":
        self.what, self.files = EDITED, files
        return self

    def exited(self, exit_code: object, output: str) -> "Event":
        """A shell command ended. Anything but a number for its code means that nobody knows how."""
        self.tool = SHELL
        if type(exit_code) is not int:
            return self.ended(UNKNOWN, None, output)
        return self.ended(FAILED if exit_code else SUCCEEDED, exit_code, output)
