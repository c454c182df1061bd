<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="systole regress" tests="{{count cases}}" failures="{{failures}}" errors="0" skipped="{{skipped}}">
{{each cases}}
    <testcase classname="{{class}}" name="{{name}}" time="{{seconds}}"{{unless element}}/{{end}}>
{{if element}}
      <{{element}} type="{{type}}" message="{{message}}">{{text}}</{{element}}>
    </testcase>
{{end}}
{{end}}
  </testsuite>
</testsuites>
