"""What a program can try. Decide on the member: its value is only the words of a report."""

from enum import StrEnum


class Action(StrEnum):
    READ = "read"
    LIST = "list"
    RUN = "run"
    OPEN = "open"
    WRITE = "write to"
    TRUNCATE = "truncate"
    CREATE = "create"
    MKDIR = "create the folder"
    CREATE_LINK = "create the link"
    CREATE_SOCKET = "create the socket"
    LINK_TO = "link to"
    DELETE = "delete"
    MOVE = "move"
    MOVE_TO = "move a file to"
    CHMOD = "change the permissions of"
    CHOWN = "change the owner of"
    CHANGE_TIMES = "change the times of"
    CHANGE_ATTRIBUTES = "change the attributes of"
    LISTEN = "listen on"
    CONNECT = "connect to"
    SEND = "send to"
    LOOK_UP = "look up"
    USE = "use"
    SIGNAL = "send a signal to"
    CALL_32_BIT = "make 32-bit system calls, which cannot be watched, in"
    HIDE_PATHS = "hide its paths"
    WORK_IN = "work in"
    POINT_VARIABLE = "point a moved variable at"
    WAIT = "wait for"  # a step does this, and not a program

    @property
    def only_reads(self) -> bool:
        return self in (Action.READ, Action.LIST, Action.RUN)

    @property
    def changes_metadata(self) -> bool:
        return self in (Action.CHMOD, Action.CHOWN, Action.CHANGE_TIMES, Action.CHANGE_ATTRIBUTES)
