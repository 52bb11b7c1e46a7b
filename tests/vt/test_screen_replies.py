import pytest

from mockrun.vt.display import Display

REPLIES = {
    "\x1b[5n": "\x1b[0n",
    "ab\r\nc\x1b[6n": "\x1b[2;2R",
    "x" * 80 + "\x1b[6n": "\x1b[1;80R",
    "\x1b[5;10r\x1b[?6h\x1b[2;3H\x1b[6n": "\x1b[2;3R",
    "\x1b[6\nn": "\x1b[2;1R",
    "\x1b[?6n": "\x1b[?1;1;1R",
    "\x1b[c\x1b[0c": "\x1b[?62;22c" * 2,
    "\x1b[>c": "\x1b[>1;10;0c",
    "\x1b[=c": "\x1bP!|00000000\x1b\\",
    "\x1b[>0q": "\x1bP>|mockrun\x1b\\",
    "\x1b[?2026$p": "\x1b[?2026;2$y",
    "\x1b[?2004h\x1b[?2004$p": "\x1b[?2004;1$y",
    "\x1b[?2027$p": "\x1b[?2027;0$y",
    "\x1b[4h\x1b[4$p": "\x1b[4;1$y",
    "\x1b[14t\x1b[16t\x1b[18t": "\x1b[4;384;640t\x1b[6;16;8t\x1b[8;24;80t",
    "\x1b]10;?\x07": "\x1b]10;rgb:e5e5/e5e5/e5e5\x07",
    "\x1b]11;?;?\x1b\\": "\x1b]11;rgb:0000/0000/0000\x1b\\\x1b]12;rgb:e5e5/e5e5/e5e5\x1b\\",
    "\x1b]11;#102030\x07\x1b]11;?\x07": "\x1b]11;rgb:1010/2020/3030\x07",
    "\x1b]11;#102030\x07\x1b]111\x07\x1b]11;?\x07": "\x1b]11;rgb:0000/0000/0000\x07",
    "\x1b]4;1;?;256;?\x07": "\x1b]4;1;rgb:cdcd/0000/0000\x07",
    "\x1b]4;1;rgb:f/80/0000\x07\x1b]4;1;?\x07": "\x1b]4;1;rgb:ffff/8080/0000\x07",
    "\x1b]4;1;#ffffff\x07\x1b]104\x07\x1b]4;1;?\x07": "\x1b]4;1;rgb:cdcd/0000/0000\x07",
    "\x1b]52;c;aGk=\x07\x1b]52;c;?\x07": "\x1b]52;c;\x07",
    "\x1b[1;91;48;2;1;2;3m\x1bP$qm\x1b\\": "\x1bP1$r0;1;91;48:2::1:2:3m\x1b\\",
    "\x1bP$qr\x1b\\": "\x1bP1$r1;24r\x1b\\",
    "\x1bP$q q\x1b\\": "\x1bP0$r\x1b\\",
    "\x1bP+q544e\x1b\\": "\x1bP0+r\x1b\\",
    "\x1b[6n\x1bc": "\x1b[1;1R",
    # The kitty keyboard and graphics, the title, and a reply that the kernel echoed.
    "\x1b[?u\x1b_Ga=q\x1b\\\x1b[21t\x1b[?62;22c\x1b[>1;10;0c": "",
}


@pytest.mark.parametrize(("output", "reply"), REPLIES.items(), ids=range(len(REPLIES)))
def test_a_query_is_answered_at_once_however_it_is_split(output, reply):
    data = output.encode()
    for split in range(len(data)):
        display = Display(80, 24)
        assert display.feed(data[:split]) + display.feed(data[split:]) == reply.encode()
