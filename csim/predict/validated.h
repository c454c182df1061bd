// The hash of the RTL that the predictor last agreed with. `make validate-predictor` writes it.
#define SY_PREDICTOR_RTL_HASH "d5e3dceb1398007aab0c25d6e3cd93a6"
