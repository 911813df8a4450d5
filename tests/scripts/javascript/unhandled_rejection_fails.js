Promise.reject(new Error('handled')).catch((error) => console.log(error.message));
Promise.reject(new Error('unhandled'));
setTimeout(() => console.log('too late'), 50);
