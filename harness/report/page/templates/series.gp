{{each series}}{{if points}}, '-' using 1:2 {{if joined}}with linespoints lw 2 \
  ps ({{count points}} > 16 ? 0.5 : 1) * markers{{end}}{{unless joined}}with points ps 1.4 * markers{{end}} \
  pt int(word('7 5 9 13 11', {{index}} % 5 + 1)) lc rgb series_color({{index}}) title "{{label}}"{{end}}{{end}}
{{each series}}
{{if points}}
{{each points}}
{{x}} {{y}}
{{end}}
e
{{end}}
{{end}}
