height = 400
{{include start.gp}}
set multiplot layout 1,2 margins 0.07,edge,0.15,0.87 spacing 0.095
# An axis is logarithmic over a wide range. For x, even steps must also not have put so many values low.
low = 1.0 * {{plot.least_x}}; high = 1.0 * {{plot.most_x}}; steps = {{count values}}; wide = 16
crowded = 0{{each values}}; crowded = crowded + ({{.}} < low + (high - low) / steps){{end}}
margin = most(0.03 * (high - low), 1e-6 * abs(high) + 1e-9)
set xrange [low - margin:high + margin]; set xlabel "{{axis}}"
if (low > 0 && crowded > 1 && high >= wide * low) { set xrange [low / 1.15:high * 1.15]; set logscale x 2 }
if (steps <= 12) { set xtics (); {{each values}}set xtics add ({{.}}); {{end}} }

set ylabel 'utilization, %'
if ({{utilization.most_y}} > 25) { set yrange [0:100] } else { set yrange [0:0.001<*] }
plot NaN notitle{{each utilization}}{{include series.gp}}{{end}}

unset label 1; unset key; set ylabel 'latency{{if scaled}} when scaled down{{end}}, µs'; set format y '%g'; set yrange [0:*]
if ({{plot.most_y}} >= wide * {{plot.least_y}}) { set yrange [*:*]; set logscale y }
plot NaN notitle{{each plot}}{{include series.gp}}{{end}}
unset multiplot
