<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="systole regress" tests="3" failures="0" errors="0" skipped="0">
    <testcase classname="3x5/ragged" name="3x5/ragged/6" time="0.003"/>
    <testcase classname="3x5/ragged" name="3x5/ragged/61" time="0.016"/>
    <testcase classname="3x5/ragged" name="3x5/ragged/63" time="0.008"/>
  </testsuite>
</testsuites>
