height = 460
{{include start.gp}}
x0 = {{plot.least_x}}; x1 = {{plot.most_x}}; y1 = {{plot.most_y}}
{{each roofs}}
bend = 1.0 * {{peak}} / {{bandwidth}}; x0 = least(x0, bend); x1 = most(x1, bend); y1 = most(y1, {{peak}})
{{end}}
x0 = least(x0 / 1.5, 1); x1 = most(x1 * 2, 400); y1 = y1 * 1.6; y0 = least({{plot.least_y}} / 2.0, y1 / 50)
set margins screen 0.085, screen edge, screen 0.13, screen 0.89
set logscale xy; set format '%g'; set samples 600
set xrange [x0:x1]; set xlabel 'MACs per DRAM byte'
set yrange [y0:y1]; set ylabel 'MACs per cycle'
# Another chip's name stands left of its line, unless another line is close on that side.
crowded(b) = 0{{each references}} || ({{balance}} < b && {{balance}} * 1.5 > b){{end}}
{{each references}}
if ({{balance}} >= x0 && {{balance}} <= x1) {
  set arrow from {{balance}}, y0 to {{balance}}, y1 nohead dt 2 lc rgb '#8a93a0'
  set label "{{name}}" at {{balance}}, y0 left rotate offset (crowded({{balance}}) ? 1.1 : -1.1), 0.4 \
    textcolor rgb '#5b6472'
}
{{end}}
one = {{count roofs}} == 1
plot NaN notitle{{each roofs}}, least(x * {{bandwidth}}, {{peak}}) with lines lw (one ? 2 : 1.2) \
  lc rgb (one ? '#1c2430' : series_color({{series}})) notitle{{end}}{{each plot}}{{include series.gp}}{{end}}
