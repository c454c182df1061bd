height = 400
{{include start.gp}}
set margins screen 0.085, screen edge, screen 0.15, screen 0.85
set xrange [0:{{plot.most_x}} * 1.08]; set xlabel 'logic cells'; set format x '%.1s%c'
set yrange [0:most({{plot.most_y}}, 1) * 1.08]; set ylabel 'MACs per cycle'
{{each arrays}}
set label "{{name}}" at first {{cells}}, graph 1.035 center textcolor rgb '#5b6472'
{{end}}
plot NaN notitle{{each plot}}{{include series.gp}}{{end}}
