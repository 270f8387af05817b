/* F_device inside a capture, which is also the libraries' very first use. */
#include "suite.h"

enum { REPLAYS = 5, N = 1000 };

static void capture_and_replay(enum cudaStreamCaptureMode mode, int seed) {
  int x[N], y[N] = {0};
  for (int i = 0; i < N; i++)
    x[i] = i;
  int *device_x = device_copy(x, sizeof x), *device_y = device_copy(y, sizeof y);
  problem *captured = create_problem(MOST_MIXED, seed);
  cudaStream_t stream = create_stream(), other = create_stream();

  cudaGraph_t graph;
  CUDA(cudaStreamBeginCapture(stream, mode));
  start_problem(captured, stream);
  ON_DEVICE(axpy, N, 2, device_x, device_y, stream);
  CUDA(cudaStreamEndCapture(stream, &graph));
  CUDA(cudaDeviceSynchronize());
  device_read(y, device_y, sizeof y);
  EXPECT(y[N - 1] == 0);

  // Plain calls with other weights run beside the replays.
  cudaGraphExec_t executable;
  problem *plain = create_problem(MOST_MIXED, seed + 1);
  CUDA(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  for (int i = 0; i < REPLAYS; i++) {
    start_problem(plain, other);
    CUDA(cudaGraphLaunch(executable, stream));
  }
  finish_problem(captured, stream);
  finish_problem(plain, other);
  device_read(y, device_y, sizeof y);
  for (int i = 0; i < N; i++)
    EXPECT(y[i] == REPLAYS * 2 * i);
  CUDA(cudaGraphExecDestroy(executable));
  CUDA(cudaGraphDestroy(graph));
}

void graph_capture(void) {
  capture_and_replay(cudaStreamCaptureModeGlobal, 10);
  capture_and_replay(cudaStreamCaptureModeThreadLocal, 20);
  capture_and_replay(cudaStreamCaptureModeRelaxed, 30);
}
