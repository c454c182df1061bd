// Generated from golden/isa/isa.toml by scripts/generate_isa.py. Do not edit.
/* verilator lint_off UNUSEDPARAM */
package isa_pkg;
  localparam logic [31:0] IsaHash = 32'h45d55ce1;
  localparam int MaxInputs = 8;
  localparam int MaxSteps = 16;
  localparam int LaneRegisters = 4;
  localparam int Tables = 4;
  localparam int TableEntries = 513;
  localparam int NoWait = 255;
  localparam int QueueDepth = 32;
  localparam int ChipId = 1398362964;

  localparam int OpcodeCount = 6;
  typedef enum logic [3:0] {
    OpcodeInvalid = 4'd0,
    OpcodeLoad = 4'd1,
    OpcodeMatmul = 4'd2,
    OpcodeVector = 4'd3,
    OpcodeStore = 4'd4,
    OpcodeBarrier = 4'd5
  } opcode_e;

  localparam int UnitCount = 4;
  typedef enum logic [1:0] {
    UnitLoad = 2'd0,
    UnitMatmul = 2'd1,
    UnitVector = 2'd2,
    UnitStore = 2'd3
  } unit_e;

  localparam int TrafficCount = 3;
  typedef enum logic [1:0] {
    TrafficWeights = 2'd0,
    TrafficActivations = 2'd1,
    TrafficKvCache = 2'd2
  } traffic_e;

  localparam int CountingCount = 3;
  typedef enum logic [1:0] {
    CountingKeep = 2'd0,
    CountingStart = 2'd1,
    CountingStop = 2'd2
  } counting_e;

  localparam int TypeCount = 4;
  typedef enum logic [1:0] {
    TypeS8 = 2'd0,
    TypeU8 = 2'd1,
    TypeS16 = 2'd2,
    TypeS32 = 2'd3
  } type_e;

  localparam int SpaceCount = 3;
  typedef enum logic [1:0] {
    SpaceSram = 2'd0,
    SpaceAcc = 2'd1,
    SpaceTable = 2'd2
  } space_e;

  localparam int SourceCount = 13;
  typedef enum logic [3:0] {
    SourceIn0 = 4'd0,
    SourceIn1 = 4'd1,
    SourceIn2 = 4'd2,
    SourceIn3 = 4'd3,
    SourceIn4 = 4'd4,
    SourceIn5 = 4'd5,
    SourceIn6 = 4'd6,
    SourceIn7 = 4'd7,
    SourceR0 = 4'd8,
    SourceR1 = 4'd9,
    SourceR2 = 4'd10,
    SourceR3 = 4'd11,
    SourceImm = 4'd12
  } source_e;

  localparam int FunctionCount = 11;
  typedef enum logic [3:0] {
    FunctionMov = 4'd0,
    FunctionAdd = 4'd1,
    FunctionSub = 4'd2,
    FunctionMul = 4'd3,
    FunctionMin = 4'd4,
    FunctionMax = 4'd5,
    FunctionShl = 4'd6,
    FunctionShr = 4'd7,
    FunctionAnd = 4'd8,
    FunctionClz = 4'd9,
    FunctionTable = 4'd10
  } function_e;

  localparam int ReductionCount = 5;
  typedef enum logic [2:0] {
    ReductionNone = 3'd0,
    ReductionMax = 3'd1,
    ReductionAbsmax = 3'd2,
    ReductionSum = 3'd3,
    ReductionSumsq = 3'd4
  } reduction_e;

  localparam int FaultCount = 6;
  typedef enum logic [2:0] {
    FaultNone = 3'd0,
    FaultIllegal = 3'd1,
    FaultRange = 3'd2,
    FaultFetchBus = 3'd3,
    FaultLoadBus = 3'd4,
    FaultStoreBus = 3'd5
  } fault_e;

  localparam int StateCount = 8;
  typedef enum logic [2:0] {
    StateCompute = 3'd0,
    StateWeightFetch = 3'd1,
    StateWeightShift = 3'd2,
    StateInputFetch = 3'd3,
    StateBankConflict = 3'd4,
    StateVector = 3'd5,
    StateDrain = 3'd6,
    StateIdle = 3'd7
  } state_e;

  localparam int HeaderLength = 1;  // words
  localparam int TransferLength = 3;  // words
  localparam int MatmulLength = 3;  // words
  localparam int VectorLength = 2;  // words
  localparam int OperandLength = 1;  // words
  localparam int StepLength = 1;  // words
  localparam int BarrierLength = 1;  // words
  localparam int ProbeLength = 4;  // words
  localparam int HeaderOpBits = 22;  // an op travels without its header

  localparam logic [11:0] RegId = 12'h000;
  localparam logic [11:0] RegIsaHash = 12'h004;
  localparam logic [11:0] RegControl = 12'h008;
  localparam logic [11:0] RegStatus = 12'h00c;
  localparam logic [11:0] RegProgramLow = 12'h010;
  localparam logic [11:0] RegProgramHigh = 12'h014;
  localparam logic [11:0] RegProgramWords = 12'h018;
  localparam logic [11:0] RegDispatched = 12'h01c;
  localparam logic [11:0] RegRows = 12'h020;
  localparam logic [11:0] RegCols = 12'h024;
  localparam logic [11:0] RegBanks = 12'h028;
  localparam logic [11:0] RegSramKib = 12'h02c;
  localparam logic [11:0] RegAccRows = 12'h030;
  localparam logic [11:0] RegLanes = 12'h034;
  localparam logic [11:0] RegBusBytes = 12'h038;
  localparam logic [11:0] RegWeightPorts = 12'h03c;
  localparam logic [11:0] RegUnitStatus = 12'h040;
  localparam logic [11:0] RegUnitOldest = 12'h050;
  localparam logic [11:0] RegCounters = 12'h100;

  localparam int CounterCount = 23;
  localparam int CounterCycles = 0;
  localparam int CounterMacs = 1;
  localparam int CounterArrayCycles = 2;
  localparam int CounterDramReadBytes = 3;
  localparam int CounterDramWriteBytes = 4;
  localparam int CounterSramReadBytes = 5;
  localparam int CounterSramWriteBytes = 6;
  localparam int CounterDramWeightBytes = 7;
  localparam int CounterDramActivationBytes = 8;
  localparam int CounterDramKvCacheBytes = 9;
  localparam int CounterDramInstructionBytes = 10;
  localparam int CounterBankConflicts = 11;
  localparam int CounterVectorCycles = 12;
  localparam int CounterSaturations = 13;
  localparam int CounterInstructions = 14;
  localparam int CounterStateCompute = 15;
  localparam int CounterStateWeightFetch = 16;
  localparam int CounterStateWeightShift = 17;
  localparam int CounterStateInputFetch = 18;
  localparam int CounterStateBankConflict = 19;
  localparam int CounterStateVector = 20;
  localparam int CounterStateDrain = 21;
  localparam int CounterStateIdle = 22;
endpackage
/* verilator lint_on UNUSEDPARAM */

// The formats. Icarus 11 takes no struct inside a package, and no member of a package's enum type,
// and it drops a member's sign. So these stand at file scope, with a prefix and plain members.

typedef struct packed {
  logic [7:0] wait_store;
  logic [7:0] wait_vector;
  logic [7:0] wait_matmul;
  logic [7:0] wait_load;
  logic [21:0] op;
  logic [5:0] words;
  logic [3:0] opcode;  // isa_pkg::opcode_e
} systole_header_t;

typedef struct packed {
  logic [9:0] reserved_182;
  logic [1:0] traffic;  // isa_pkg::traffic_e
  logic [27:0] bytes;
  logic [23:0] sram_pitch;
  logic [27:0] sram;
  logic [35:0] dram_pitch;
  logic [15:0] rows;
  logic [47:0] dram;
} systole_transfer_t;

typedef struct packed {
  logic [15:0] acc;
  logic [15:0] k;
  logic [15:0] n;
  logic [15:0] m;
  logic [9:0] reserved_118;
  logic w_int4;
  logic w_transposed;
  logic [23:0] w_pitch;
  logic [27:0] w;
  logic [8:0] reserved_55;
  logic serial;
  logic accumulate;
  logic a_unsigned;
  logic [23:0] a_pitch;
  logic [27:0] a;
} systole_matmul_t;

typedef struct packed {
  logic [30:0] reserved_97;
  logic mask_step;
  logic [31:0] mask_length;  // read it through $signed
  logic [11:0] reserved_52;
  logic masked;
  logic finish;
  logic resume;
  logic [3:0] reduce_from;  // isa_pkg::source_e
  logic [2:0] reduction;  // isa_pkg::reduction_e
  logic store;
  logic [4:0] steps;
  logic [3:0] inputs;
  logic [15:0] cols;
  logic [15:0] rows;
} systole_vector_t;

typedef struct packed {
  logic [1:0] space;  // isa_pkg::space_e
  logic [1:0] type_;  // isa_pkg::type_e
  logic [7:0] col_stride;
  logic [23:0] row_stride;
  logic [27:0] address;
} systole_operand_t;

typedef struct packed {
  logic [31:0] imm;  // read it through $signed
  logic [3:0] reserved_28;
  logic [1:0] table_;
  logic [5:0] shift;
  logic [3:0] s;  // isa_pkg::source_e
  logic [3:0] b;  // isa_pkg::source_e
  logic [3:0] a;  // isa_pkg::source_e
  logic [1:0] reserved_6;
  logic [1:0] dest;
  logic [3:0] function_;  // isa_pkg::function_e
} systole_step_t;

typedef struct packed {
  logic [61:0] reserved_2;
  logic [1:0] counting;  // isa_pkg::counting_e
} systole_barrier_t;

typedef struct packed {
  logic [63:0] bank_writes;
  logic [63:0] bank_reads;
  logic [7:0] reserved_120;
  logic [3:0] retired;
  logic [3:0] started;
  logic [11:0] sram_write_bytes;
  logic [19:0] sram_read_bytes;
  logic [7:0] dram_write_bytes;
  logic [7:0] dram_read_bytes;
  logic [3:0] busy;
  logic [16:0] row_macs;
  logic [16:0] active_pes;
  logic [21:0] op;
  logic [2:0] state;  // isa_pkg::state_e
  logic counting;
} systole_probe_t;
