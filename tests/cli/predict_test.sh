#!/usr/bin/env bash
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"

sample_profile pile.db ranks=4 fragments=200 duration_s=0.01 input_bytes=100000
eager=(--set JOBS_LEFT_THRESHOLD=0 --set JOBS_DIFFERENCE_RATIO=0.1)

predict() {
    expect_status 0 fragtune predict pile.db --format json "$@"
}

predict --ranks 4
expect_json "$STDOUT" '.predictions[0].elapsed_s < 0.6 and (.held_back | not)'

# The study's threshold never balances 2 s of work.
predict --ranks 2,4,16 --set JOBS_LEFT_THRESHOLD=5
expect_json "$STDOUT" '[.predictions[].ranks] == [2, 4, 16]'
expect_json "$STDOUT" 'all(.predictions[]; (.elapsed_s | near(2; 0.05)) and .migrations == 0)'
expect_json "$STDOUT" '.recommended_ranks == 2 and .model.bandwidth_bytes_per_s.source == "default"'
expect_json "$STDOUT" 'any(.assumptions[]; test("total work is fixed"))'
expect_json "$STDOUT" '.held_back and .nothing_moves == "threshold"'
predict --ranks 4 --set JOBS_LEFT_THRESHOLD=0 --set JOBS_DIFFERENCE_RATIO=1
expect_json "$STDOUT" '.nothing_moves == "ratio"'

predict --ranks 4 "${eager[@]}"
expect_json "$STDOUT" '(.held_back | not) and .nothing_moves == null'
expect_json "$STDOUT" '.predictions[0] | (.elapsed_s | near(0.55; 0.05)) and .migrations > 100'
expect_json "$STDOUT" '.predictions[0] | (.bound_s | near(0.5; 1e-6)) and .balancers.none.speedup < 1'
expect_json "$STDOUT" '.predictions[0] | (.split | add) - .elapsed_s | near(0; 1e-9)'
expect_json "$STDOUT" 'all(.assumptions[]; test("total work") | not)'

printf 'JOBS_LEFT_THRESHOLD=0\nFRAGTUNE_BALANCER=decentral\n' >stealing.conf
predict --ranks 4 --config stealing.conf
expect_json "$STDOUT" '.predictions[0] | .elapsed_s == .balancers.decentral.elapsed_s'

# --bandwidth means one shared link, and flags win over a calibration.
predict --ranks 4 "${eager[@]}" --bandwidth 100Mbit/s --latency 50us
expect_json "$STDOUT" '.predictions[0] | .elapsed_s > 0.85 and .split.transfer_s > 0.1'
expect_json "$STDOUT" '.model | .links.value == "shared" and .latency_s.source == "flag"'
printf '\xef\xbb\xbf# ours\r\nLATENCY_S = 2e-6\r\nbandwidth_bytes_per_s=1e9\r\nlinks=per-rank\r\n' >m.conf
predict --ranks 4 --calibration m.conf --latency 7us
expect_json "$STDOUT" '.model | .links == {value: "per-rank", source: "calibration"}
    and .bandwidth_bytes_per_s.value == 1e9 and (.latency_s.value | near(7e-6; 1e-12))'
# The latency of shared memory says nothing of a network.
printf 'latency_s=3e-7\nmessage_cost_s=1e-7\nlinks=memory\n' >host.conf
predict --ranks 4 --calibration host.conf --bandwidth 1Gbit/s
expect_json "$STDOUT" '.model | .latency_s == {value: 2e-5, source: "inferred"} and .message_cost_s.value == 1e-5'
predict --ranks 4 --calibration host.conf --bandwidth 100Gbit/s
expect_json "$STDOUT" '.model.latency_s.value == 2e-6'
predict --ranks 4 --bandwidth 1Gbit/s --links per-rank
expect_json "$STDOUT" '.model.links.value == "per-rank"'

expect_status 0 fragtune predict pile.db --ranks 4 "${eager[@]}"
expect_contains "$STDOUT" "Recommended: "
expect_lacks "$STDOUT" "hold the balancer back"
expect_status 0 fragtune predict pile.db --ranks 1,8 --bandwidth 10Gbit/s --set JOBS_LEFT_THRESHOLD=5
expect_contains "$STDOUT" "moves nothing: the total load was below JOBS_LEFT_THRESHOLD"
expect_contains "$STDOUT" "hold the balancer back: 8 ranks"
expect_contains "$STDOUT" "Next: fragtune tune pile.db --ranks 8 --bandwidth 10Gbit/s -o"

expect_error 2 "--ranks takes a list" fragtune predict pile.db --ranks 2,,4
expect_error 2 "--ranks takes a list" fragtune predict pile.db --ranks 0
expect_error 2 "out of range" fragtune predict pile.db --latency 2h
expect_error 2 "JOBS_DIFFERENCE_RATIO" fragtune predict pile.db --set JOBS_DIFFERENCE_RATIO=5
expect_error 1 "absent.db" fragtune predict absent.db
echo 'latency=5' >bad.conf
expect_error 1 "bad.conf:1: latency is no figure" fragtune predict pile.db --calibration bad.conf
echo 'bandwidth_bytes_per_s=-1' >bad.conf
expect_error 1 "must lie between" fragtune predict pile.db --calibration bad.conf
: >bad.conf
expect_error 1 "holds no figures" fragtune predict pile.db --calibration bad.conf
