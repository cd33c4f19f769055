/* The native methods of Careless.java. */

#define CLASS Careless
#include "natives.h"

NATIVE(jclass, find, jstring name) {
    const char *chars = name ? JNI(GetStringUTFChars, name, NULL) : NULL;
    jclass found = JNI(FindClass, chars);
    if (name) JNI(ReleaseStringUTFChars, name, chars);
    return found;
}

NATIVE(jobject, method, jclass class, jstring name, jstring descriptor) {
    jmethodID id = JNI(GetMethodID, class, JNI(GetStringUTFChars, name, NULL), JNI(GetStringUTFChars, descriptor, NULL));
    return id ? JNI(ToReflectedMethod, class, id, JNI_FALSE) : NULL;
}

NATIVE(void, runBoth, jobject first, jobject second) {
    run(env, first);
    run(env, second);
}

NATIVE(jstring, latin1) { return JNI(NewStringUTF, "caf\xe9 \xfc\xc3 \xe2\x82\xac"); }

NATIVE(jint, readStatic, jclass class, jobject field) { return JNI(GetStaticIntField, class, JNI(FromReflectedField, field)); }

NATIVE(jobject, keepNewest, jobject object) {
    for (int count = 0; count < 5000000; count++) {
        jobject newer = JNI(NewLocalRef, object);
        JNI(DeleteLocalRef, object);
        object = newer;
    }
    return object;
}

NATIVE(jint, pushFrame, jint capacity) { return JNI(PushLocalFrame, capacity); }

NATIVE(jobject, popFrame, jobject kept) {
    JNI(PopLocalFrame, NULL);
    JNI(NewStringUTF, "other");
    return kept;
}

NATIVE(jint, runCritically, jintArray array, jobject action) {
    jint *elements = JNI(GetPrimitiveArrayCritical, array, NULL), first = *elements;
    run(env, action);
    JNI(ReleasePrimitiveArrayCritical, array, elements, 0);
    return first;
}

static JavaVM *vm;
static pthread_key_t key;

static void finish(void *action) {
    JNIEnv *env;
    (*vm)->AttachCurrentThread(vm, (void **)&env, NULL);
    JNI(PushLocalFrame, 4);
    run(env, action);
    JNI(PopLocalFrame, NULL);
    (*vm)->DetachCurrentThread(vm);
}

static void *visit(void *action) {
    finish(action);
    JNIEnv *env;
    (*vm)->AttachCurrentThread(vm, (void **)&env, NULL);
    pthread_setspecific(key, action);
    return NULL;
}

/* The thread runs the action, and does again in the destructor of its data. */
NATIVE(void, runTwiceOnOwnThread, jobject action) {
    pthread_t thread;
    JNI(GetJavaVM, &vm);
    pthread_key_create(&key, finish);
    pthread_create(&thread, NULL, visit, JNI(NewGlobalRef, action));
    pthread_join(thread, NULL);
}
