<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="mockrun" tests="1" failures="0" errors="0" skipped="1" time="0.000">
  <testsuite name="&lt;stdin&gt;" tests="1" failures="0" errors="0" skipped="1" time="0.000">
    <testcase name="&lt;stdin&gt;" classname="&lt;stdin&gt;" file="&lt;stdin&gt;" line="1" time="0.000">
      <skipped message="later" type="skipped" />
    </testcase>
  </testsuite>
</testsuites>
