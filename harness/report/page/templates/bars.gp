height = 140 + 24 * {{count bars}}
{{include start.gp}}
row = 0; longest = 1e-9; before = 0; after = 0
{{each bars}}
set label "{{label}}" at 0, row right offset -0.8,0
set label "{{note}}" at {{length}}, row left offset 0.6,0 textcolor rgb '#5b6472'
before = most(before, pixels("{{label}}")); after = most(after, pixels("{{note}}"))
row = row + 1; longest = most(longest, {{length}})
{{end}}
$ends << END
{{each bars}}
0 {{each ends}}{{.}} {{end}}
{{end}}
END
set margins screen (24 + before) / width, screen 1 - (24 + after) / width, \
  screen 56 / height, screen 1 - 72 / height
set xrange [0:longest * 1.0001]; set xlabel "{{unit}}"
set yrange [row - 0.4:-0.6]; unset ytics
if (longest >= 1e4) { set format x '%.1s%c' }
plot for [p = 1:{{count parts}}] $ends using (column(p + 1) > column(p) ? column(p) : NaN):0:p:p + 1: \
  ($0 - 0.36):($0 + 0.36) with boxxyerror fc rgb word(part_colors, p) notitle
