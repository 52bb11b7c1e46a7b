import os

import pytest

from mockrun.processes.readiness import wait_ready

fcntl = pytest.importorskip("fcntl")
resource = pytest.importorskip("resource")


@pytest.mark.linux
@pytest.mark.parametrize("lowest", [0, 1024])
def test_descriptors_of_any_number_can_be_waited_for(lowest):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
    pipe = os.pipe()
    reader, writer = (fcntl.fcntl(each, fcntl.F_DUPFD, lowest) for each in pipe)
    try:
        assert wait_ready([reader], [writer], timeout=0) == ([], [writer])
        os.write(writer, b"x")
        assert wait_ready([reader]) == ([reader], [])
    finally:
        for each in (*pipe, reader, writer):
            os.close(each)
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
