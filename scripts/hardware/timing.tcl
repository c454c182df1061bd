# For OpenSTA, from timing.py, which sets `top`, `period` and `listed`. Prints the longest path into
# each instance of the top or the chip, and into the registers whose paths are longest. Inputs
# arrive, and outputs are due, at the edge.
read_liberty cells.lib
set_cmd_units -time ns
read_verilog netlist.v
link_design $top

set clock_port [get_ports -quiet clk_i]
create_clock -name clock -period $period $clock_port
set_input_delay 0 -clock clock [delete_from_list [all_inputs] $clock_port]
set_output_delay 0 -clock clock [all_outputs]

set ends {}
foreach path [find_timing_paths -group_count 100000000 -sort_by_slack] {
  set pin [[$path vertex] pin]
  set name [get_full_name $pin]
  # The bits of a register, and its copies in a generate loop, count as one.
  regsub -all {[0-9]+} $name {} register
  set instance [expr {[regexp {^((?:systole/)?[^/]*)/.*/} $register -> outer] ? $outer : {}}]
  if {![info exists instances($instance)] ||
      ![info exists registers($register)] && [array size registers] < $listed} {
    lappend ends $pin
    set instances($instance) 1
    set registers($register) 1
  }
}
foreach pin $ends {
  report_checks -to $pin -digits 3 -fields {fanout net}
}
