height = 320
{{include start.gp}}
set margins screen 0.075, screen 0.87, screen 0.19, screen 0.85; unset grid
set xrange [0:{{cycles}}]; set format x ({{cycles}} >= 1e4 ? '%.1s%c' : '%g'); set xlabel 'cycle'
set yrange [{{banks}} - 0.5:-0.5]; set ytics int(({{banks}} + 7) / 8); set ylabel 'bank'
set cbrange [0:1<*]; set cblabel '% busy'
set palette defined (0 '#f6f8fb', 1 '#9cc7e8', 2 '#1f6fb2', 3 '#10254a')
plot $rows using 1:2:3 with image notitle
