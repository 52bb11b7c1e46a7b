"""How long mockrun waits, in seconds, and why. A step's own timeout is the scenario's."""

# Typing: terminal/listening.py has the rules.
INPUT_WHILE_BUSY = 2.0  # a busy program gets this long to listen; then input is typed ahead
INPUT_WHILE_RESTING = 0.25  # the same for one that sleeps, or leaves input unread
BEFORE_INTERRUPT = 0.2  # Ctrl-C is meant for the work that keeps the program busy
READING = 0.1  # then the program is taken not to read, and the rest is typed ahead
READING_POLL_FIRST = 0.001  # no descriptor tells when a program has read
READING_POLL_SLOWEST = 0.02  # so that a long input is not slowed
ECHO_POLL = 0.02  # an echo that has not come by now may be lost
ECHO = 1.0  # our model of the kernel's line is wrong if the program has flushed it
AFTER_ESCAPE = 0.15  # most programs wait less for the rest of a key that starts with ESC
AFTER_ESCAPE_LONGEST = 1.1  # ncurses and vim wait a whole second

# Judging: terminal/settling.py and steps/shared/checking.py have the rules.
QUIET = 0.15  # a program with a timer has settled when nothing has changed for this long
SETTLING = 1.0  # one that never stops is judged all the same
STEADY = 0.5  # what holds for this long is no passing state of an animation
FIRST_DRAWING = 1.0  # a program that has shown nothing gets this long to begin
SYNCHRONIZED_UPDATE = 1.0  # one that the program never ends then shows all the same
ABSENCE = 0.2  # every passing check for a text that must not come costs this much
SERVER_START_UP = 2.0  # for so long, a program that sleeps may still be starting
TRIAL_CONNECTION = 0.5  # a server whose queue is full neither accepts nor refuses
EXIT_STATUS = 0.5  # the end of output can come just before the status that explains it
REGEX_GRACE = 2.0  # past the step's deadline, so that a last look at a huge output can end

# Failing at once: engine/standstill.py has the rules.
STILL = 0.015  # most answers come sooner, and so pay for no look; also the time between two looks
STILL_POLL_SLOWEST = 0.1  # a long wait costs little

# Looking again, where no descriptor announces a change.
POLL_FIRST = 0.0005  # what is awaited, such as a file, mostly comes at once
POLL_SLOWEST = 0.02  # a long wait costs little, and ends hardly late
SLEEP_POLL_FIRST = 0.00002  # most programs fall asleep at once
SLEEP_POLL_SLOWEST = 0.01  # well within LONGEST_LAP
LONGEST_LAP = 0.03  # after a longer gap, we do not know what the program did meanwhile
RESCAN = 0.05  # searching all output again at each read would take quadratic time
RESCAN_SLOWEST = 2.0  # however costly the search is, a match is seen
CHEAP_LOOK = 0.01  # a check that costs more rests between looks, so that output is read
RETRY_FIRST = 0.01  # a command that is run until it passes often does so soon
RETRY_SLOWEST = 0.25  # each try starts a process
REGEX_TICK = 0.1  # how long a deadline or Ctrl-C can go unnoticed inside a regex
DESCENDANTS_POLL = 0.1  # where the kernel does not hand orphans to the keeper
ORPHAN_POLL = 0.02  # for a process that is handed to a keeper while it kills
FIRST_CHILD_POLL = 0.00005  # a program that is to be traced comes within microseconds
REAPING_POLL = 0.001  # a killed process is gone at once
LOCK_POLL = 0.05  # another run does not announce that it has let go
POOL_POLL = 0.1  # the same while workers are busy
SESSION_POLL = 0.5  # for a live session's end that came between two calls
WATCH_POLL = 0.1  # how long Ctrl-C can go unnoticed under --watch

# Watched calls come in bursts. After either of these, the keeper attends to its worker again.
BURST = 0.005
PAUSE_IN_A_BURST = 0.0005
AWAKE_IN_A_BURST = 0.0001  # the first part of a pause, in which the keeper does not sleep

# mockrun's own work. These are generous, since only a broken or overloaded machine uses them up.
START = 30.0  # a step's short timeout does not apply to starting its program
KILL = 20.0  # a killed process can be stuck on a disk
ADOPTED = 10.0  # for ending what a killed keeper or worker has left
WORKER_EXIT = 30.0  # it may have a large scratch root to remove
LOCK = 3600.0  # another run can hold a lock for the whole of a long scenario
SYSTEM_TOOL = 20.0  # for netstat and sandbox-exec on macOS

# With a person at the keyboard.
CLEANUP_AFTER_INTERRUPT = 3.0  # whoever pressed Ctrl-C is waiting
PIPED_TURN = 0.3  # a program that is quiet for this long is taken to wait for piped input
PIPED_FIRST_TURN = 2.0  # the same for one that has printed nothing yet
LAST_OUTPUT = 0.2  # a daemon may hold the terminal open after the program's exit
IDLE_SESSION = 15 * 60.0  # a live session that was forgotten ends by itself

# With an agent.
LATE_ANSWER_AGAIN = 1.0  # after an undo, a slow answer may take this much longer than it did
FULL_SCREEN_ANSWER = 2.0  # a screen that keeps changing seems to answer until the next call
PROGRESS_INTERVAL = 2.0  # some clients give up on a call that is silent for a minute

# Looking for faults. Time in which the program waits for a processor does not count.
HANG = 1.0  # a program that is busy for this long may have hung
HANG_PROBE = 0.25  # then it gets this long to read an Enter
HANG_PROVED = 5 * HANG  # as a finding has it
LATE_FAULT = 2.0  # a program that sleeps gets this long to answer
LIMITS_POLL = 0.05  # a disk takes about 50 MiB in this time
FINISHING_A_SEARCH = 20.0  # past its time, for shrinking the faults that are in hand
LONGEST_SEARCH = 300.0  # that an agent may ask for
PROGRESS_IN_A_LOG = 10.0  # between two lines

# macOS and Windows, which tell less of what a program does.
PROCESSOR_CLOCK = 0.03  # two ticks of the clock by which Windows counts processor time
DELIVERY = 0.05  # by then, a program that was waiting for input has taken it
DELIVERY_POLL = 0.0005  # it mostly has at once
CONSOLE_ANSWER = 0.05  # an answer about the console holds this long, since asking is slow
CONSOLE_INPUT_POLL = 0.02  # nothing announces that the program has read
# pywinpty 2 reads only ten times a second, which this must outlast.
CONSOLE_QUIET = 0.35  # the console paints on a timer, and announces no end of output
CONSOLE_DRAIN = 2.0  # a process that outlives the program may keep printing
WINDOWS_KILL = 1.0  # for one process to end; then the others are killed, and it once more
WINDOWS_OUTPUT_POLL = 0.005  # neither a console nor a pipe can be waited on with a socket
WINDOWS_EXIT_POLL = 0.01  # nor can a process
