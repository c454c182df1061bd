# Starts every chart, once it has set its `height`. Lengths are in pixels.
unset output; reset
set encoding utf8
width = 960.0
least(a, b) = a < b ? a : b
most(a, b) = a > b ? a : b
pixels(text) = 7.2 * least(strlen(text), 44)  # a generous mean for a character
height = 1.0 * most(height, 100 + 28 * {{count plot.series}})
# The drivers measure fonts and markers in different units.
{{if png}}
set terminal pngcairo size width,height noenhanced font 'sans,8.64' background 'white'
set output 'chart.png'; markers = 1.2; large = ',11.52'
{{end}}
{{unless png}}
set terminal svg dynamic size width,height noenhanced font 'sans-serif,12' background 'white'
set output 'chart.svg'; markers = 0.8; large = ',16'
{{end}}
set border 3 lc rgb '#8a93a0'
set tics nomirror out scale 0.5 textcolor rgb '#3d4654'
set grid lt 1 lc rgb '#eceff3' lw 1 back
set style fill solid noborder
set label 1 "{{title}}{{if predicted}} (predicted){{end}}" at screen 0.015, screen 1 - 20 / height font large

# The key of the series stands on the right. Plots end at `edge`, a share of the width.
series_color(i) = word('#1f6fb2 #e4572e #2a9d6f #8e4fb0 #d99a00 #17a2b8 #c2457e #6b7280', i % 8 + 1)
key_width = 0{{each plot.series}}; key_width = most(key_width, pixels("{{label}}")){{end}}
edge = 1 - (key_width > 0 ? 64 + key_width : 24) / width
set key Left reverse samplen 1.5 spacing 1.1 at screen edge + 0.01, screen 0.87 left top

# The parts of a stack that are used are named in a line under the title.
part_colors = "{{each parts}}{{color}} {{end}}"
pen = 0.015
{{each parts}}{{if used}}
set object rectangle from screen pen, screen 1 - 58 / height to screen pen + 12 / width, \
  screen 1 - 46 / height noclip fc rgb "{{color}}" fs solid noborder
set label "{{name}}" at screen pen + 17 / width, screen 1 - 52 / height
pen = pen + (32 + pixels("{{name}}")) / width
{{end}}{{end}}
$rows << END
{{each rows}}
{{each .}}{{.}} {{end}}
{{end}}
END
