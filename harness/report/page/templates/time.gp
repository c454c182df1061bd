height = 480
{{include start.gp}}
set xrange [0:{{cycles}}]; set format x ({{cycles}} >= 1e4 ? '%.1s%c' : '%g')
set multiplot
set margins screen 0.075, screen 0.87, screen 0.54, screen 0.84
set yrange [0:100]; set ytics 50; set ylabel '% of the cycles'
# Each state covers the lower part of the one before it.
plot for [p = {{count parts}}:1:-1] $rows using 1:3 + p with filledcurves y1=0 fc rgb word(part_colors, p) notitle

unset label; unset object
set margins screen 0.075, screen 0.87, screen 0.12, screen 0.44
set yrange [0:130]; set ylabel '% of peak'; set xlabel 'cycle'
set key at screen 0.88, screen 0.44 left top
plot $rows using 1:3 with lines lw 1.5 lc rgb '#e4572e' title 'DRAM', \
  $rows using 1:2 with lines lw 2 lc rgb '#2a9d6f' title 'array'
unset multiplot
