<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="systole regress" tests="2" failures="0" errors="0" skipped="0">
    <testcase classname="3x5/ragged" name="3x5/ragged/60" time="0.003"/>
    <testcase classname="3x5/ragged" name="3x5/ragged/62" time="0.003"/>
  </testsuite>
</testsuites>
