"""Making files, and checks on files and folders."""

from mockrun import lazy
from mockrun.language.registry import Need

STEPS_IN = ("expect_file", "expect_folder", "expect_changes")
KEYS_IN = ("key",)
ADVICE = {
    Need.FOLDER: 'Make it under "files", or in an earlier step.',
    Need.PROGRAM_FILE: 'Check it, or add the file under "files".',
    Need.PERMISSION: 'It must be an executable file: run "chmod +x" on it, '
    'or say "executable: true" under "files".',
    Need.SMALLER_ARGUMENTS: 'Put a large text in a file with "write_file", or pass it as "stdin".',
}

lazy.submodules(__name__)
