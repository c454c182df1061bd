height = 460
{{include start.gp}}
set margins screen 0.095, screen edge, screen 0.13, screen 0.85
set label "Each point has its batch.{{if chip}} The machine is 1/{{chip.scale}} of the {{chip.name}}.{{end}}{{unless chip}}{{if scaled}} Some machines are scaled down.{{end}}{{end}}" \
  at screen 0.015, screen 1 - 42 / height textcolor rgb '#5b6472'
set format '%g'; set xlabel "latency, {{unit}}"; set ylabel 'tokens a second'
# An axis is logarithmic over a wide range.
wide = 16
x0 = 1.0 * {{plot.least_x}}; x1 = 1.0 * {{plot.most_x}}; y0 = 1.0 * {{plot.least_y}}; y1 = 1.0 * {{plot.most_y}}
if (x1 >= wide * x0) { set xrange [x0 / 1.4:x1 * 1.4]; set logscale x } else { set xrange [0:x1 * 1.1] }
if (y1 >= wide * y0) { set yrange [y0 / 1.4:y1 * 1.6]; set logscale y } else { set yrange [0:y1 * 1.15] }
# Powers of ten alone are too few marks for a range of up to three of them.
do for [power = -6:12] { do for [step in '2 5'] {
  if (x1 >= wide * x0 && x1 < 1000 * x0) { set xtics add (step * 10.0 ** power) }
  if (y1 >= wide * y0 && y1 < 1000 * y0) { set ytics add (step * 10.0 ** power) }
} }
{{each batches}}
set label "{{batch}}" at {{x}}, {{y}} right offset -0.6, 0.6 textcolor rgb series_color({{series}})
{{end}}
plot NaN notitle{{each plot}}{{include series.gp}}{{end}}
