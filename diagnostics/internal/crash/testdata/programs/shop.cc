// Crashes in the way that its argument names.
#include <cassert>
#include <climits>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace shop {
template <typename T> T last_item(const std::vector<T> &items) { return items.data()[items.size()]; }
void check_stock(int count) { assert(count < 0); }
void release(void *entry) { free(entry); }
void remember() { (void)!malloc(40); }
int add_tax(int net) { return net + INT_MAX; }
int total;
void credit() { total++; }
void debit() { total--; }
}  // namespace shop

int main(int argc, char **argv) {
  std::string mode = argv[1];
  if (mode == "overflow") return shop::last_item(std::vector<int>(3));
  if (mode == "assert") shop::check_stock(argc);
  if (mode == "throw") throw std::runtime_error(std::string("no order ") + argv[2]);
  if (mode == "undefined") return shop::add_tax(argc) == 0;
  if (mode == "null") return *static_cast<volatile int *>(nullptr);
  if (mode == "leak") std::thread(shop::remember).join();
  if (mode == "free") {
    void *entry = malloc(8);
    shop::release(entry);
    shop::release(entry);
  }
  if (mode == "race") {
    std::thread first(shop::credit), second(shop::debit);
    first.join();
    second.join();
  }
}
