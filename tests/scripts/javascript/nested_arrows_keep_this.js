class Waiter {
  name = 'kept';
  field = () => () => this.name;

  wait() {
    return new Promise((resolve) => setTimeout(() => resolve(this.name), 1));
  }
}
console.log(new Waiter().field()());
new Waiter().wait().then(console.log);
