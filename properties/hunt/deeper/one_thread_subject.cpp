// A correct program, in which both threads run code of the C++ library.
#include <thread>

int main() {
  std::thread([] {}).join();
}
